// The left half of the Teach view: gathering scans, and giving them their numbers.

import { get, post, upload } from "./api.js";
import { frame, number, picture } from "./card.js";
import { action, bare, button, keypad, numberField, openDialog, toast } from "./dialogs.js";
import { $, count, fill, h, notice, refill, several } from "./dom.js";

const CAPTURED_CARDS = 30;
const CAPTURE_EVERY_MS = 300;

export let scans = [];
let leftOut = new Map(); // why the last training left out a scan, by its name

const source = ({ name }) => `/api/scans/${encodeURIComponent(name)}`;

let thumbnails = new Map(); // kept by name, so that a change to one scan does not fetch them all again

function tile(scan) {
  const parts = [
    thumbnails.get(scan.name),
    scan.number ? number(scan.number) : h("b.warn", "Type its number"),
    h("span.quiet.name", scan.name),
    leftOut.has(scan.name) && notice("bad", leftOut.get(scan.name)),
  ];
  return button(parts, () => edit(scan), ".tile");
}

export function showScans(candidate) {
  if (candidate !== undefined) {
    const unchanged = ({ file }) =>
      scans.some((scan) => scan.name === file && scan.number === candidate.numbers[file]);
    leftOut = new Map(candidate?.left_out.filter(unchanged).map(({ file, why }) => [file, why]));
  }
  const missing = scans.filter((scan) => !scan.number).length;
  fill($("scan-count"), several(scans.length, "scan"), missing > 0 && `, ${count(missing)} without a number`);
  $("remove-scans").hidden = !scans.length;
  const needsWork = (scan) => leftOut.has(scan.name) || !scan.number;
  const help =
    "Upload or capture ten to thirty good cards that together show every digit. Numbers come from a list uploaded with them, from the file names, or from you.";
  refill($("scans"), [scans, [...leftOut]], () =>
    scans.length ? scans.toSorted((a, b) => needsWork(b) - needsWork(a)).map(tile) : h("p.empty", help),
  );
}

export async function loadScans() {
  scans = await get("scans");
  const thumbnail = (scan) => thumbnails.get(scan.name) ?? picture(`${source(scan)}?small=true`);
  thumbnails = new Map(scans.map((scan) => [scan.name, thumbnail(scan)]));
  showScans();
}

function edit(scan) {
  const input = numberField("Number", scan.number);
  const typed = h("span.quiet");
  (input.oninput = () => fill(typed, several(bare(input.value).length, "character")))();

  async function save() {
    if (bare(input.value) !== scan.number)
      await post("scans/label", { name: scan.name, number: input.value });
    await loadScans();
  }
  const later = scans.slice(scans.findIndex((each) => each.name === scan.name) + 1);
  const next = scan.number ? later[0] : later.find((each) => !each.number);
  const remove = () => post("scans/remove", { names: [scan.name] }).then(loadScans);
  const body = [
    frame(source(scan)),
    leftOut.has(scan.name) && notice("bad", leftOut.get(scan.name)),
    h(".typing", input, typed),
    keypad(input),
  ];
  const choices = [
    ["Remove the scan", remove, ".danger"],
    ["Save", save, next ? "" : ".primary"],
    next && ["Save and next", () => save().then(() => edit(next))],
  ];
  openDialog(scan.name, body, choices, { wide: true });
}

async function addFiles() {
  // Choosing a whole folder's files can bring hidden ones, such as macOS's ._card.png.
  const files = [...$("scan-files").files].filter((file) => !file.name.startsWith("."));
  $("scan-files").value = "";
  const batch = await upload(files, (done) => toast(`Uploading ${done + 1} of ${files.length}…`, "quiet"));
  const { added, labelled, refused } = await post("scans/upload", { batch });
  await loadScans();
  toast(`${several(added, "scan")} added, and ${several(labelled, "number")} taken.`);
  if (refused.length) {
    openDialog(
      `${several(refused.length, "file")} not added`,
      refused.map((why) => h("p.notice.bad", why)),
      [],
      { dismiss: "Close" },
    );
  }
}

function capture() {
  const progress = h("progress", { max: CAPTURED_CARDS, value: 0, hidden: true });
  const help =
    "Capture good cards only. Cards from the line take the numbers that the job expects; a single picture needs its number typed.";

  async function cards() {
    progress.hidden = false;
    while (dialog.open && progress.value < CAPTURED_CARDS) {
      progress.value += (await post("scans/capture", { of: "card" })).added;
      await loadScans();
      await new Promise((resolve) => setTimeout(resolve, CAPTURE_EVERY_MS));
    }
  }
  const view = () => post("scans/capture", { of: "view" }).then(loadScans);
  const choices = [
    ["One picture now", view, ""],
    [`${CAPTURED_CARDS} cards from the line`, cards],
  ];
  const dialog = openDialog("Capture from the camera", [h("p.quiet", help), progress], choices);
}

function removeAll() {
  const work = () => post("scans/remove", { names: scans.map((scan) => scan.name) }).then(loadScans);
  const body = h("p.quiet", "They cannot be brought back. The live model stays as it is.");
  openDialog(`Remove ${several(scans.length, "scan")}?`, body, [["Remove", work, ".danger"]]);
}

$("choose-scans").onclick = () => $("scan-files").click();
$("scan-files").onchange = action(addFiles);
$("capture").onclick = capture;
$("remove-scans").onclick = removeAll;
