from dataclasses import dataclass


@dataclass
class Reading:
    hour: int
    kwh: int
    exported: int = 0


@dataclass
class Account:
    name: str
    night_discount: int
    cap: int
    arrears: int = 0
