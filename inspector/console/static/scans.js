// The left half of the Teach view: gathering scans.

import { post, upload } from "./api.js";
import { bench } from "./bench.js";
import { number, picture } from "./card.js";
import { action, button, openDialog, toast } from "./dialogs.js";
import { $, count, fill, h, notice, refill, several } from "./dom.js";
import { confirmRemoval, editLabel, source, wrongPositions } from "./label.js";

const CAPTURED_CARDS = 15;
const CAPTURE_EVERY_MS = 300;
const HELP =
  "Upload or capture ten to thirty good cards that together show every digit. Their numbers come from their job file, from a list uploaded with them, from the file names, or from you.";

export let scans = []; // those that need work first
let fields = [];
let thumbnails = new Map(); // kept, so that a change to one scan does not fetch them all again

const urgency = (scan) => (scan.fault ? 2 : Number(!scan.number));

/** After a marked scan comes the next marked one, and after one with no number the next with none. */
function edit(scan) {
  const next = scans[scans.findIndex((each) => each.name === scan.name) + 1];
  const goOn = next && urgency(next) === urgency(scan) && (() => edit(next));
  editLabel(scan, fields, loadScans, goOn);
}

function tile(scan) {
  const others = Object.entries(scan.lengths).filter(([, length]) => length);
  const parts = [
    thumbnails.get(source(scan)),
    scan.number ? number(scan.number, wrongPositions(scan)) : h("b.quiet", "No number"),
    others.length > 0 && h("span.quiet.name", `with ${others.map(([name]) => name).join(", ")}`),
    h("span.quiet.name", scan.name),
    scan.fault && notice("bad", scan.fault),
  ];
  return button(parts, () => edit(scan), ".tile");
}

export async function loadScans() {
  const listed = await bench.get("scans");
  [fields, scans] = [listed.fields, listed.scans.toSorted((a, b) => urgency(b) - urgency(a))];
  const thumbnail = (src) => [src, thumbnails.get(src) ?? picture(`${src}&small=true`)];
  thumbnails = new Map(scans.map(source).map(thumbnail));
  const missing = scans.filter((scan) => !scan.number).length;
  fill($("scan-count"), several(scans.length, "scan"), missing > 0 && `, ${count(missing)} without a number`);
  $("remove-scans").hidden = !scans.length;
  refill($("scans"), scans, () => (scans.length ? scans.map(tile) : h("p.empty", HELP)));
}

async function send(files, relabel = false) {
  const batch = await upload(files, (done) => toast(`Uploading ${done + 1} of ${files.length}…`, "quiet"));
  const { added, labelled, known, disputed, refused } = await bench.post("scans/upload", { batch, relabel });
  await loadScans();
  const there = known ? ` ${several(known, "image")} had been added before.` : "";
  const done = `${several(added, "scan")} added, and ${several(labelled, "label")} taken.${there}`;
  if (!disputed.length && (relabel || !refused.length)) return toast(done);
  const body = [
    h("p", done),
    disputed.length > 0 && [
      notice("warn", `Other labels were sent for these scans, which keep theirs: ${disputed.join(", ")}.`),
      h("p.quiet", "If the list is of another batch, upload it together with that batch’s images."),
    ],
    refused.map((why) => notice("bad", why)),
  ];
  const replace = [`Replace ${several(disputed.length, "label")}`, () => send(files, true), ".danger"];
  openDialog("Not everything was taken", body, [disputed.length > 0 && replace], { dismiss: "Close" });
}

function addFiles() {
  // Choosing a whole folder's files can bring hidden ones, such as macOS's ._card.png.
  const files = [...$("scan-files").files].filter((file) => !file.name.startsWith("."));
  $("scan-files").value = "";
  return send(files);
}

const holdLine = ({ id }) => [
  `Run ${CAPTURED_CARDS} cards`,
  () => post(`capture?product=${id}`, { cards: CAPTURED_CARDS }),
];
const heldLine = ({ name }) =>
  h(
    "p",
    `The line changes over to ${name}, and the next good cards that you run become its scans. They all fail, and use no record.`,
  );

export const confirmCapture = (product) =>
  openDialog("Capture from the camera", heldLine(product), [holdLine(product)], { dismiss: "Later" });

/** With no job open the station itself keeps the cards. In a job, the page copies them as they are judged. */
export function capture(product, status) {
  const progress = h("progress", { max: CAPTURED_CARDS, value: 0, hidden: true });
  const inUse = status?.product === product.id;

  async function cards() {
    progress.hidden = false;
    while (dialog.open && progress.value < CAPTURED_CARDS) {
      progress.value += (await bench.post("scans/capture", { of: "card" })).added;
      await new Promise((resolve) => setTimeout(resolve, CAPTURE_EVERY_MS));
    }
  }
  const body = !status?.job
    ? heldLine(product)
    : inUse
      ? h("p", "Capture good cards only. Cards from the line take the labels that the job expects.")
      : notice("warn", `The line is running ${status.product_name}. Close ${status.job.name} first.`);
  const choices = [
    inUse && ["One picture now", () => bench.post("scans/capture", { of: "view" }), ""],
    status?.job ? inUse && [`${CAPTURED_CARDS} cards from the line`, cards] : holdLine(product),
  ];
  const dialog = openDialog("Capture from the camera", [body, progress], choices);
}

$("choose-scans").onclick = () => $("scan-files").click();
$("scan-files").onchange = action(addFiles);
$("remove-scans").onclick = () => confirmRemoval(scans, loadScans);
