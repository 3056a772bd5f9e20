"""The number that a thing is ordered by, or what the buyer must still choose."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from aifactory_iac.catalog import Parts
from aifactory_iac.catalog.parts import Cable, Product, at_length
from aifactory_iac.common.wording import counted
from aifactory_iac.plan.cabling import Part
from aifactory_iac.site.sections.floor import Bill

Option = TypeVar("Option", str, int)
_UNLISTED = {
    "transceiver": "A transceiver for this port, and a cable with its connector.",
    "splitter": "A maker who builds it to this description.",
    "coupler": "The maker. A shuffle box can replace the couplers and the pinned splitters.",
}
NO_NUMBER = "Its order number, which the parts list lacks."
_TERM = "The term (bill.support_years)"
_MADE_TO_LENGTH = "A maker who cuts it to length."


class Ordering(NamedTuple):
    """It has an order number or something to choose, and never both."""

    order_number: str = ""
    choose: str = ""
    source: str = ""
    note: str = ""


class OrderBook:
    """A parts list, with the choices that a site file has made."""

    def __init__(self, parts: Parts, choices: Bill) -> None:
        self._parts, self._choices = parts, choices
        self._links = dict(self._transceivers()) | dict(self._cables())

    def link_part(self, part: Part) -> Ordering:
        unlisted = Ordering(choose=_UNLISTED.get(part.category, _MADE_TO_LENGTH))
        return self._links.get(part.part, unlisted)

    def equipment(self, model: str, otherwise: str, switch: str = "") -> Ordering:
        """`otherwise` is what to choose for a model that the list says nothing of."""
        if not (product := self._parts.equipment.get(model)):
            return Ordering(choose=otherwise)
        return self._product(f"equipment.{model}", product, otherwise, switch)

    def licence(self, name: str) -> Ordering:
        otherwise = self._with_term(NO_NUMBER)
        return self._product(f"licences.{name}", self._parts.licences[name], otherwise, "")

    def _transceivers(self) -> Iterator[tuple[str, Ordering]]:
        for name, module in self._parts.transceivers.items():
            number = module.order_number or ("" if module.choose else name)
            source = self._source(f"transceivers.{name}.order_number")
            yield name, Ordering(number, "" if number else module.choose, source, module.note)

    def _cables(self) -> Iterator[tuple[str, Ordering]]:
        sections: dict[str, Mapping[str, Cable]] = {
            "cords": self._parts.cords,
            "direct_attach": self._parts.direct_attach,
            "active_optical": self._parts.active_optical,
        }
        for section, cables in sections.items():
            for name, cable in cables.items():
                for metres in cable.lengths_m:
                    yield at_length(name, metres), self._cable(section, name, cable, metres)

    def _cable(self, section: str, name: str, cable: Cable, metres: int) -> Ordering:
        if number := cable.order_numbers.get(metres):
            source = self._source(f"{section}.{name}.order_numbers.{metres}")
            return Ordering(number, "", source, cable.note)
        choose = cable.choose
        if metres in cable.unconfirmed_m:
            longer = (m for m in cable.lengths_m if m > metres and m not in cable.unconfirmed_m)
            other = next((at_length(name, m) for m in longer), "the same of another make")
            choose = f"{at_length(name, metres)} if your supplier lists that length, or {other}."
        source = self._source(f"{section}.{name}.lengths_m")
        return Ordering("" if choose else at_length(name, metres), choose, source, cable.note)

    def _product(self, key: str, product: Product, otherwise: str, switch: str) -> Ordering:
        if product.order_number:
            found = Ordering(product.order_number, source=self._source(f"{key}.order_number"))
        elif product.by_airflow:
            numbers = {str(airflow): number for airflow, number in product.by_airflow.items()}
            question = "The airflow (bill.airflow)"
            found = self._one_of(f"{key}.by_airflow", numbers, self._choices.airflow, question)
        elif product.by_years:
            years = self._choices.support_years
            found = self._one_of(f"{key}.by_years", product.by_years, years, _TERM)
        elif product.by_switch:
            found = self._one_of(f"{key}.by_switch", product.by_switch, switch, "The model")
        elif product.choose:
            choose = self._with_term(product.choose) if product.has_term else product.choose
            found = Ordering(choose=choose, source=self._source(f"{key}.choose"))
        else:
            found = Ordering(choose=otherwise)
        notes = product.note, product.switch_notes.get(switch)
        return found._replace(note=" ".join(filter(None, notes)))

    def _with_term(self, choose: str) -> str:
        years = self._choices.support_years
        return f"{choose} Ask for {_said(years)}." if years else f"{choose} {_TERM}."

    def _one_of(
        self, key: str, numbers: Mapping[Option, str], chosen: Option | None, question: str
    ) -> Ordering:
        if chosen and chosen in numbers:
            return Ordering(numbers[chosen], source=self._source(f"{key}.{chosen}"))
        known = ", ".join(f"{number} for {_said(option)}" for option, number in numbers.items())
        lacking = f"The number for {_said(chosen)}. The parts list has only" if chosen else ""
        sources = dict.fromkeys(self._source(f"{key}.{option}") for option in numbers)
        return Ordering("", f"{lacking or f'{question}:'} {known}.", "; ".join(sources))

    def _source(self, key: str) -> str:
        return str(self._parts.source_of(key) or f"the parts list {self._parts.id}")


def _said(option: str | int) -> str:
    return counted(option, "year") if isinstance(option, int) else option.upper()
