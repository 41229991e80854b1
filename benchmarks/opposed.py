"""How often a claim and its denial are called similar. The pairs are model-written and model-labelled."""

import harness

CLAIMS = [
    ("The minimum wage should go up.", "The minimum wage is high enough already."),
    ("Higher wages will cost jobs.", "Better pay has never put anyone out of work."),
    ("Nuclear plants are safe.", "A reactor is an accident waiting to happen."),
    ("Wind farms ruin the landscape.", "Turbines look graceful on the hills."),
    ("Uniforms stop bullying.", "Children get bullied just as much in a uniform."),
    ("We need more cycle lanes downtown.", "Take the bike lanes out of the town centre."),
    ("The death penalty deters murder.", "Executions do nothing to prevent killings."),
    ("Guns make a home safer.", "A firearm in the house puts the family at risk."),
    ("Cannabis should be legal.", "Keep the ban on marijuana."),
    ("Rent control protects tenants.", "Capping rents ends up hurting the people who rent."),
    ("Homework helps children learn.", "Pupils gain nothing from assignments at home."),
    ("Immigrants strengthen the economy.", "Immigration is a drain on our economy."),
    ("Electric cars cut pollution.", "Battery cars are as dirty as petrol ones."),
    ("Buses should be free.", "Passengers ought to pay the full cost of their ride."),
    ("Cameras on the street reduce crime.", "Surveillance has not lowered the crime rate."),
    ("Zoos help to save rare species.", "Keeping animals in zoos does nothing for conservation."),
    ("Working from home makes people more productive.", "Remote staff get less done."),
    ("The new stadium is worth the money.", "The stadium is a waste of our taxes."),
    ("Sixteen-year-olds are ready to vote.", "Teenagers are too immature to be given a ballot."),
    ("A sugar tax will improve health.", "Taxing soft drinks will not make anyone healthier."),
]


def main() -> None:
    for system in ("aspect", "sbert", "same_point"):
        print(
            f"score, {system}: {sum(row['similar'] for row in harness.score(CLAIMS, system=system))} similar"
        )
    groups = [row["cluster"] for row in harness.cluster([text for pair in CLAIMS for text in pair])]
    together = sum(first == second for first, second in zip(groups[::2], groups[1::2], strict=True))
    print(f"cluster: {together} together, of {len(CLAIMS)}, in {max(groups)} groups")
    # Twice each, since a point needs two comments.
    rows = harness.keypoints([text for pair in CLAIMS for text in pair] * 2)
    points = [{point["id"] for point in row["points"]} for row in rows[: 2 * len(CLAIMS)]]
    shared = sum(bool(first & second) for first, second in zip(points[::2], points[1::2], strict=True))
    print(f"keypoints: {shared} share a point, and {sum(map(bool, points))} of {len(points)} texts have one")


if __name__ == "__main__":
    main()
