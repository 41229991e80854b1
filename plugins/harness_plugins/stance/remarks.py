"""What people write in a comment box that no corpus of arguments has, whatever the topic. Model-written."""

_NEUTRAL = """
Hi there | Good morning, everyone. | Greetings from Ohio | Thanks for reading. | Bye! | Is this thing on?
Who is running this survey? | When is the deadline? | How do I change my password?
Where is the meeting held? | I don't understand the question. | What does this mean? | Huh? | lol | Hmm.
Whatever | Blah blah | Bananas | qwe rty | Lorem ipsum dolor sit amet | 20394857 | 12/03/2019
Call me on 555 0134. | John Miller | Yours, Maria | My cat is asleep on the sofa. | It rained all weekend.
Grass is green. | Water boils at 100 degrees. | Paris is the capital of France. | Two and two make four
I love pizza! | I hate Mondays. | Happy birthday, Sam! | We had a wonderful holiday in Spain.
The film was terrible. | Our team won on Saturday! | My knee hurts. | The train was late again this morning.
This soup needs more salt. | I am a retired plumber | I live on Elm Street. | Click here to win a free phone
Cheap watches, best prices, order today! | Follow me for more | The page loads slowly on my phone.
I can't log in. | Please send me the results. | I have not made up my mind.
I would need to know more first. | I see both sides. | Just checking that it works | You are my sunshine
My parcel never arrived and nobody answers the phone. | The new album is brilliant.
Dogs are better than cats.
"""
_PRO = """
Yes | Yes, please! | I agree. | I fully support this. | Great idea | About time! | Long overdue.
Count me in. | Go for it | This is the right thing to do. | Not a bad plan at all. | I can't see why not.
"""
_CON = """
No | No, thanks. | I disagree. | I strongly oppose this. | Terrible idea | Absolutely not! | What nonsense.
Count me out. | Don't do it | This would be a big mistake. | Not a good plan. | I can't support that.
"""

REMARKS = [
    (remark.strip(), stance)
    for stance, lines in (("neutral", _NEUTRAL), ("pro", _PRO), ("con", _CON))
    for remark in lines.strip().replace("\n", "|").split("|")
]
