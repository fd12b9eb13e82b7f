// One scan: correcting its label, and removing it. Of its fields, the page knows only the key's value.

import { bench } from "./bench.js";
import { frame, number } from "./card.js";
import { bare, field, keypad, numberField, openDialog } from "./dialogs.js";
import { fill, h, notice, several } from "./dom.js";

/** The stamp keeps a removed scan's picture from appearing on a later scan of its name. */
export const source = ({ name, stamp }) =>
  `/api/${bench.path(`scans/${encodeURIComponent(name)}`)}&stamp=${stamp}`;

/** Where the last training found the number to differ from the print, from 1. */
export const wrongPositions = ({ fault }) =>
  [...(fault ?? "").matchAll(/position (\d+) is labelled/g)].map((match) => Number(match[1]));

export function confirmRemoval(scans, done) {
  const stamps = Object.fromEntries(scans.map(({ name, stamp }) => [name, stamp]));
  const title = `Remove ${scans.length === 1 ? scans[0].name : several(scans.length, "scan")}?`;
  const body = h("p.quiet", "A removed scan cannot be brought back. The live model stays as it is.");
  openDialog(title, body, [["Remove", () => bench.post("scans/remove", { stamps }).then(done), ".danger"]]);
}

function secretField(name, length) {
  const placeholder = `${name}: ${length ? "as it is" : "missing"}`;
  return Object.assign(field(name), { type: "password", placeholder, autofocus: false });
}

/** `changed` is awaited after a change, and `goOn` opens the next scan, if there is one. */
export function editLabel(scan, [key, ...others], changed, goOn) {
  const input = numberField("Number", scan.number);
  const secrets = others.map((name) => secretField(name, scan.lengths[name]));
  const typed = h("span.quiet");
  (input.oninput = () => fill(typed, several(bare(input.value).length, "character")))();

  async function save() {
    const values = Object.fromEntries(secrets.map((each) => [each.ariaLabel, each.value]));
    if (bare(input.value) === scan.number && !Object.values(values).some(Boolean)) return;
    await bench.post("scans/label", {
      name: scan.name,
      stamp: scan.stamp,
      values: { ...values, [key]: bare(input.value) },
    });
    await changed();
  }
  const wrong = wrongPositions(scan);
  const body = [
    frame(source(scan)),
    scan.fault && h(".row", notice("bad", scan.fault), wrong.length > 0 && number(scan.number, wrong)),
    h(".typing", input, typed),
    secrets.length > 0 && h(".pair", secrets),
    keypad(input, ...secrets),
  ];
  const choices = [
    ["Remove the scan", () => confirmRemoval([scan], changed), ".danger"],
    ["Save", save, goOn ? "" : ".primary"],
    goOn && ["Save and next", () => save().then(goOn)],
  ];
  openDialog(scan.name, body, choices, { wide: true });
  if (wrong.length) {
    // Selected, so that one key mends it.
    const at = wrong[0] - 1 + Math.floor((wrong[0] - 1) / 4);
    input.setSelectionRange(at, at + 1);
  }
}
