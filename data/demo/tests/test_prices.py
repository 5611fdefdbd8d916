from prices import split, total


def test_total():
    assert total([150, 250]) == 400


def test_even_split():
    assert split(900, 3) == [300, 300, 300]
