import harness


def test_it_keeps_the_contract():
    harness.assert_plugin("harness-example")
