"""What a client may ask on the control socket.

A request is one JSON object with an `op`. The reply has `"ok": true` and the fields that each class names,
or `"ok": false` and an `error`. Files are on the station's machine, relative to its config.
"""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from inspector.errors import InputError
from inspector.protocol.complaints import complaints
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.product import Exposure, ProductId, ProductName
from inspector.protocol.verdict import Tag, one_complaint

MAX_REQUEST_BYTES = 65_536
MAX_PAGE = 500
MAX_COUNT = 5_000_000
MAX_CAPTURED = 100

Seq = Annotated[int, Field(ge=0, lt=2**63)]
Record = Annotated[int, Field(ge=1, lt=2**63)]
Number = Annotated[str, Field(max_length=200)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
File = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]

Expected = Annotated[
    Number | dict[str, Number],
    one_complaint("must be text of at most 200 characters, or an object of such texts"),
]
WhichProduct = Annotated[ProductId | ProductName, one_complaint("must be a product's number or name")]


class _Strict(BaseModel):
    # A misspelt `expected` must not leave a card to be compared with the list instead.
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid", frozen=True, strict=True)


class Premise(_Strict):
    """What the asker saw of the line, in the words of the status. What is left out may be anything."""

    job: Seq | None = None
    """The open job's `id`, or 0 for none."""
    listing: Name | None = None
    """The `hash` of the list in use."""
    position: Record | None = None
    stop: Name | None = None
    """The stop's `cause`."""
    model: Number | None = None
    """The live model's hash, or "" for none."""
    product: ProductId | None = None
    """The number of the product in use."""


class Change(_Strict):
    """A request that is journalled. It takes effect after the cards that were triggered before it."""

    by: Name | None = None
    """A remark for the journal, beside the name of the key or the local user that asks."""
    premise: Premise | None = None
    """The change is refused unless this still holds."""


class Trigger(_Strict):
    """Inspect one card. Reply: `seq`, and with `wait` its `verdict`."""

    op: Literal["trigger"] = "trigger"
    tag: Tag | None = None
    """Comes back in the verdict. The previous trigger's tag and number within two seconds make a retry."""
    expected: Expected | None = None
    """The card's key as text, or its record by field. It overrides the job's list and does not advance it."""
    wait: bool = True
    """Reply when the verdict is published. If false, reply as soon as the trigger is in the journal."""
    new: bool = False
    """This is a new card and never a retry, whatever its tag."""
    at: float | None = Field(None, ge=0, allow_inf_nan=False)
    """For clients on the station's machine: the monotonic clock, in seconds, when the card was sensed."""


class GetStatus(_Strict):
    """Reply: the fields of the status."""

    op: Literal["status"] = "status"


class Since(_Strict):
    """Reply: `verdicts`, the page after `seq`, and `last`, the newest `seq`. Never drive a gate by it."""

    op: Literal["since"] = "since"
    seq: Seq = 0
    limit: int = Field(MAX_PAGE, ge=1)
    """A page never has more than 500."""


class Counter(_Strict):
    """Consecutive numbers."""

    start: Annotated[str, Field(max_length=200)]
    """The first number as text, without its check digits."""
    count: int = Field(ge=1, le=MAX_COUNT)
    check: Literal["none", "luhn", "mod97"] = "none"
    """What is appended: nothing, a Luhn digit (ICCID), or two digits of ISO 7064 mod 97-10 (EID)."""
    suffix: Annotated[str, Field(max_length=200)] = ""
    """Fixed characters that end every number, after its check digits."""


class LoadJob(Change):
    """Open a job from a file or a counter, or by name alone if numbers come with triggers. Reply: `job`."""

    op: Literal["load_job"] = "load_job"
    product: WhichProduct | None = None
    """Change over to this product, with its model, columns and exposure. By default it is the one in use."""
    file: File | None = None
    columns: JobColumns | None = None
    """Of the file. The reply's `notes` say which column went to which field, and what looks wrong."""
    counter: Counter | None = None
    name: Name | None = None
    """By default the file's name, or the counter's first number."""
    reprint: bool = False
    """The list remakes cards of a job: the open one, or else the newest that has all its numbers."""
    amend: bool = False
    """The list replaces the order of the open job, or else of the last one closed, which keeps its passes."""
    job: Record | None = None
    """The id of the job to reprint or amend, if it is another."""
    reuse: bool = False
    """Numbers that other jobs have passed may pass once more in this one."""
    check_only: bool = False
    """Check the list and change nothing. Reply: `listing`, and with `reuse` the `overlaps` that it allows."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.file and self.counter:
            raise ValueError("give a file or a counter, not both")
        if not (self.file or self.counter) and (
            self.reprint or self.amend or self.check_only or not self.name
        ):
            raise ValueError("give a file or a counter, or a name alone if numbers come with the triggers")
        if self.reprint and self.amend:
            raise ValueError("a list is a reprint or an amendment, not both")
        if self.job and not (self.reprint or self.amend):
            raise ValueError("a job is named only for a reprint or an amendment")
        return self


class CloseJob(Change):
    """Close the open job. Reply: `reconciliation`."""

    op: Literal["close_job"] = "close_job"
    for_good: bool = False
    """Also destroy its secrets, after which a reprint list must bring its own."""
    job: Record | None = None
    """With `for_good`, the id of a job that may be closed already."""

    @model_validator(mode="after")
    def _named_for_good(self) -> Self:
        if self.job and not self.for_good:
            raise ValueError("a job is named only to close it for good")
        return self


class Move(Change):
    """Set the record that the next card uses. It does not clear a stop. Reply: `job`."""

    op: Literal["move"] = "move"
    record: Record


class Clear(Change):
    """Clear the stop, which confirms the job's position."""

    op: Literal["clear"] = "clear"
    record: Record | None = None
    """Move there first."""
    follow: bool = False
    """Move first to the stop's `resume_at` as it is then, which follows cards that go by."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.record and self.follow:
            raise ValueError("give record or follow, not both")
        return self


class AcceptJournal(Change):
    """Go on with a journal that was lost, replaced or restored. `clear` does not end that stop."""

    op: Literal["accept_journal"] = "accept_journal"
    record: Record | None = None
    """Move there first."""


class Void(Change):
    """Take back the pass of an ejected or destroyed card, freeing its number. Reply: `seq`, `number`."""

    op: Literal["void"] = "void"
    seq: Seq | None = None
    number: Number | None = None
    """Of a pass in the open job, or with none open, of any. It never takes back a remake; give its `seq`."""

    @model_validator(mode="after")
    def _one_card(self) -> Self:
        if (self.seq is None) == (self.number is None):
            raise ValueError("give either seq or number")
        return self


class LoadModel(Change):
    """Change the model between two cards. Reply: `model`, its hash."""

    op: Literal["model"] = "model"
    file: File
    product: WhichProduct | None = None
    """If this is not the product in use, the model goes live only when one of its jobs starts."""


class GetProducts(_Strict):
    """Reply: `products`, and `in_use`, a number."""

    op: Literal["products"] = "products"


class AddProduct(Change):
    """Add a product that is still to be taught. Reply: `product`."""

    op: Literal["add_product"] = "add_product"
    name: ProductName


class EditProduct(Change):
    """Replace what is given; an empty object resets `columns` or `exposure`. Reply: `product`."""

    op: Literal["edit_product"] = "edit_product"
    product: WhichProduct
    name: ProductName | None = None
    columns: JobColumns | None = None
    exposure: Exposure | None = None


class RemoveProduct(Change):
    """Delete a product that is not in use, with its scans."""

    op: Literal["remove_product"] = "remove_product"
    product: WhichProduct


class ImportProduct(Change):
    """Add the product that a station has exported. Reply: `product`."""

    op: Literal["import_product"] = "import_product"
    file: File
    name: ProductName | None = None
    """By default the name that it was exported with."""


class Capture(Change):
    """Change over to a product, and keep the next cards as its scans. They fail, and use no record."""

    op: Literal["capture"] = "capture"
    product: WhichProduct | None = None
    cards: int = Field(15, ge=0, le=MAX_CAPTURED)
    """0 ends a capture, or only changes over."""


class Note(Change):
    """Put a change that was made elsewhere, such as a training, in the journal."""

    op: Literal["note"] = "note"
    what: Name
    detail: Annotated[str, Field(max_length=10_000)] = ""


class Picture(_Strict):
    """The latest card with a frame. Reply: `verdict`, `boxes`, `faults` and `image` (base64), or nulls."""

    op: Literal["picture"] = "picture"
    view: Literal["marked", "number", "raw"] = "marked"
    """The frame with its faults marked (JPEG), the same cropped to the number (JPEG), or unmarked (PNG)."""
    sealed: bool = False
    """In place of any view, with its secrets covered: the untouched PNG, encrypted under the station key."""


class Look(_Strict):
    """A frame that is no card and uses no record, for teaching. Reply: `image` (PNG in base64)."""

    op: Literal["look"] = "look"
    sealed: bool = False
    """Untouched and encrypted under the station key, rather than with its secrets covered."""


Request = (
    Trigger
    | GetStatus
    | Since
    | LoadJob
    | CloseJob
    | Move
    | Clear
    | AcceptJournal
    | Void
    | LoadModel
    | GetProducts
    | AddProduct
    | EditProduct
    | RemoveProduct
    | ImportProduct
    | Capture
    | Note
    | Picture
    | Look
)
REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="op")])


def parse_request(text: bytes) -> Request:
    if len(text) > MAX_REQUEST_BYTES:
        raise InputError(f"a request may have at most {MAX_REQUEST_BYTES} bytes")
    try:
        return REQUESTS.validate_json(text)
    except ValidationError as error:
        raise InputError(complaints(error, unions=("",))) from None
