"""A list whose keys are secret, such as payment cards' numbers, as the station keeps it."""

from dataclasses import replace

from inspector.jobs.lists import NumberList
from inspector.protocol.status import CLEAR_KEY
from inspector.secrecy.aliases import alias_of, are_payment_cards, is_alias
from inspector.vision.secrecy import Secrecy, is_secret_name


def with_aliases(listed: NumberList, secrecy: Secrecy | None) -> NumberList:
    """Secret keys become aliases, and themselves one more field. With no model, the list decides."""
    if secrecy:
        secret, payment = secrecy.key, secrecy.payment
    else:
        heading = listed.columns.get(listed.key, "")
        payment = are_payment_cards(heading, listed.numbers)
        secret = payment or is_secret_name(heading)
    if not secret or is_alias(listed.numbers[0]):
        return listed
    aliases = [alias_of(number, payment) for number in listed.numbers]
    return replace(listed, numbers=aliases, others={CLEAR_KEY: listed.numbers} | listed.others)
