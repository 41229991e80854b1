"""The German argumentative microtexts that take a side on their question."""

from pathlib import Path
from xml.etree import ElementTree

from harness.api.errors import UsageError
from harness.kinds.stance.protocols import CON, PRO, LabelledStance
from harness.storage.downloads import Source

# Each topic's question as a model-written claim, in German and in English.
_CLAIMS = {
    "introduce_capital_punishment": (
        "Deutschland sollte die Todesstrafe einführen.",
        "Germany should bring in the death penalty.",
    ),
    "stricter_regulation_of_intelligence_services": (
        "Das Parlament sollte die Geheimdienste stärker kontrollieren.",
        "Parliament should control the intelligence services more tightly.",
    ),
    "higher_dog_poo_fines": (
        "Die Geldstrafen für Hundehaufen auf Gehwegen sollten steigen.",
        "Fines for leaving dog mess on pavements should be higher.",
    ),
    "public_broadcasting_fees_on_demand": (
        "Den Rundfunkbeitrag sollte nur zahlen, wer die öffentlich-rechtlichen Sender nutzt.",
        "Only those who use the public broadcasters should pay the licence fee.",
    ),
    "over_the_counter_morning_after_pill": (
        "Apotheken sollten die Pille danach ohne Rezept abgeben.",
        "Pharmacies should sell the morning-after pill without a prescription.",
    ),
    "charge_tuition_fees": (
        "Alle deutschen Universitäten sollten Studiengebühren verlangen.",
        "All German universities should charge tuition fees.",
    ),
    "partial_housing_development_at_Tempelhofer_Feld": (
        "Auf Teilen des Tempelhofer Felds sollten Wohnungen gebaut werden.",
        "Homes should be built on parts of the Tempelhofer Feld.",
    ),
    "increase_weight_of_BA_thesis_in_final_grade": (
        "Die Bachelorarbeit sollte in der Gesamtnote mehr zählen.",
        "The bachelor's thesis should count for more in the final grade.",
    ),
    "cap_rent_increases": (
        "Mieterhöhungen beim Mieterwechsel sollten begrenzt werden.",
        "Rent increases for a new tenant should be capped.",
    ),
    "health_insurance_cover_complementary_medicine": (
        "Die gesetzlichen Krankenkassen sollten Behandlungen beim Heilpraktiker zahlen.",
        "Public health insurance should pay for alternative medicine.",
    ),
    "allow_shops_to_open_on_holidays_and_sundays": (
        "Supermärkte und Einkaufszentren sollten an Sonn- und Feiertagen öffnen dürfen.",
        "Supermarkets and shopping centres should be allowed to open on Sundays and holidays.",
    ),
    "EU_influence_on_political_events_in_Ukraine": (
        "Die EU sollte auf die Politik in der Ukraine Einfluss nehmen.",
        "The EU should influence political events in Ukraine.",
    ),
    "keep_retirement_at_63": (
        "Das Renteneintrittsalter sollte bei 63 Jahren bleiben.",
        "The retirement age should stay at 63.",
    ),
    "buy_tax_evader_data_from_dubious_sources": (
        "Deutschland sollte Daten von Steuersündern auch aus dubiosen Quellen kaufen.",
        "Germany should buy data on tax evaders even from dubious sources.",
    ),
    "TXL_airport_remain_operational_after_BER_opening": (
        "Der Flughafen Tegel sollte nach der Eröffnung des BER in Betrieb bleiben.",
        "Tegel airport should stay open once Berlin Brandenburg airport has opened.",
    ),
    "make_video_games_olympic": (
        "Videospiele sollten olympische Disziplin werden.",
        "Video games should become an Olympic sport.",
    ),
    "school_uniforms": (
        "An unseren Schulen sollten wieder Uniformen getragen werden.",
        "Our schools should bring back uniforms.",
    ),
    "waste_separation": (
        "Wir sollten unseren Müll weiterhin trennen.",
        "We should go on separating our waste.",
    ),
}


def read_german(folder: Path) -> list[LabelledStance]:
    """Each text toward its claim, once in German and once in English."""
    examples = []
    for path in sorted(folder.glob("micro_*.xml")):
        try:
            root = ElementTree.parse(path).getroot()
            if (stance := root.get("stance")) in (PRO, CON):
                text = " ".join((unit.text or "").strip() for unit in root.iter("edu"))
                examples += [
                    LabelledStance(text, claim, stance) for claim in _CLAIMS[root.attrib["topic_id"]]
                ]
        except (ElementTree.ParseError, KeyError) as error:
            raise UsageError(f"{path} is damaged: {error}.") from error
    if not examples:
        raise UsageError(f"{folder} has no text that takes a side.")
    return examples


def _verify(folder: Path) -> None:
    read_german(folder)


GERMAN_MICROTEXTS = Source(
    name="microtexts-de",
    licence="CC BY-NC-SA 4.0",
    citation="Peldszus and Stede, ECA 2015.",
    url="https://github.com/peldszus/arg-microtexts/archive/6707c13.zip",
    contents=("micro_*.xml",),
    archive_folder="corpus/de",
    verify=_verify,
    size=lambda folder: f"{len(read_german(folder)) // 2:,} texts with a side",
)
