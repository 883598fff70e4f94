"""What the user is told beside a result."""


def counted(number: int, noun: str = "event") -> str:
    return f"{number:,} ".replace(",", " ") + (noun if number == 1 else f"{noun}s")
