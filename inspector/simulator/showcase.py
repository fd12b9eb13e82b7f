"""The whole card of the demo: an eSIM's 32 digits, again as a QR code, and a batch number."""

from inspector.simulator.design import Caption, Code, Design, Field, Panel, Stock, Text

_EID = Field("eid", 32, random=12, prefix="89049032")
_BATCH = Field("batch", 6, random=3)
_INK, _STRAY_PX = 215, 4

WHOLE_CARD = Design(
    stock=Stock(
        size_px=(1000, 631),
        margin_px=12,
        ground=62,
        ink=_INK,
        artwork="ribbons",
        artwork_px=34,
        depth=0.2,
        colour=True,
        tint=(1.75, 1.0, 0.3),
        artwork_tint=(1.2, 1.25, 0.25),
        brand=Caption("ORBIT telecom", 7, 5, 6, "DejaVuSans-Bold.ttf"),
        value=Caption("5G", 93, 5, 6, "DejaVuSans-Bold.ttf", "ra"),
        captions=(Caption("BATCH", 31.3, 21.5, 2), Caption("EID", 7.3, 46.5, 2)),
        panels=(Panel((71, 17, 93, 39), 205),),
        chip=(10, 21),
        chip_mirrors=True,
        die_cut_px=3,
    ),
    prints=(
        Text(
            field=_EID,
            centre=(0.5, 0.83),
            ink=_INK,
            stray_px=_STRAY_PX,
            typeface="ocr-b",
            char_px=28.5,
            group=4,
        ),
        Code(
            field=_EID,
            centre=(0.82, 0.444),
            ink=12,
            stray_px=_STRAY_PX,
            symbology="QRCode",
            module_px=6.4,
            template="EID:{}",
        ),
        Text(
            field=_BATCH, centre=(0.376, 0.44), ink=_INK, stray_px=_STRAY_PX, typeface="ocr-b", char_px=28.5
        ),
    ),
    frame_size=(1280, 960),
    detail_px=20,
    dust=4,
)
