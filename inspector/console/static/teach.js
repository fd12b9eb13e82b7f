// The right half of the Teach view: training, judging the new model, activating and rolling back.

import { get, post, upload } from "./api.js";
import { frame, inWords, openCard, REASONS } from "./card.js";
import { action, button, openDialog, showReport, toast } from "./dialogs.js";
import { $, count, counts, h, notice, refill, sentence, several } from "./dom.js";
import { loadScans, scans } from "./scans.js";

const METHODS = { pixels: "selected pixels", qr: "the QR projection" };
const COMPARED = { cards: "recorded card", scans: "scan" };

const step = (order, title) => h("h2", h("i", order), title);
const short = (hash) => hash.slice(0, 8);

let shownScans; // what the gallery was loaded for
let jobFile; // kept, so that a second training needs no second choice

async function trainFromJob(file) {
  await post("training", { batch: await upload([file]), job: file.name });
  jobFile = file;
}

function chooseSource() {
  const labelled = scans.filter((scan) => scan.number).length;
  const body = [
    h(
      "p",
      "From their job file, the scans need no labels: each card is looked up in it, with all its fields.",
    ),
    labelled < scans.length &&
      labelled > 0 &&
      h("p.quiet", "From labels, scans with no number are left out."),
  ];
  openDialog(`Train on ${several(scans.length, "scan")}`, body, [
    jobFile && [`From ${jobFile.name}`, () => trainFromJob(jobFile), ""],
    ["Choose the job file", () => $("scans-job").click(), labelled ? "" : ".primary"],
    labelled > 0 && [`From ${several(labelled, "label")}`, () => post("training")],
  ]);
}

function showFailure({ message, has_picture: hasPicture }) {
  const body = [notice("bad", message), hasPicture && frame(`/api/training/refusal?at=${Date.now()}`)];
  openDialog("Why no model was taught", body, [], { wide: true, dismiss: "Close" });
}

function showTraining({ progress, failure }) {
  $("scan-tools").disabled = Boolean(progress);
  refill($("train"), [Boolean(progress), failure, scans.length], () => {
    const label = scans.length ? `Train on ${several(scans.length, "scan")}` : "Train";
    const start = Object.assign(button(label, chooseSource, ".primary"), { disabled: !scans.length });
    const cancel = button("Cancel the training", () => post("training/cancel"));
    return [
      h("header", step("2", "Train"), !progress && start),
      progress && [h(".stack", { id: "stage" }), h(".row", cancel)],
      failure &&
        h(
          ".row",
          notice("bad", "No model was taught."),
          button("Show why", () => showFailure(failure)),
        ),
    ];
  });
  if (!progress) return;
  refill($("stage"), progress, () => [
    h("p", `${sentence(progress.stage)}… `, h("span.quiet", "The line keeps running.")),
    h("progress", { max: progress.total || 1, value: progress.done }),
  ]);
}

function showChanges(title, { changes, changed }) {
  const outcome = (reason) => h(reason === "ok" ? "td.good" : "td.bad", REASONS[reason] ?? "Pass");
  const row = ({ seq, frame, before, after, why }, recorded) =>
    h(
      "tr",
      h("td", recorded ? button(`Card ${seq}`, () => openCard(seq)) : frame),
      outcome(before),
      outcome(after),
      h("td", inWords(why)),
    );
  const head = h(
    "tr",
    ["Card", "Live model", "New model", "Why"].map((label) => h("th", label)),
  );
  const body = [
    changed > changes.length && h("p.quiet", `The first ${changes.length} of ${changed}.`),
    h(
      "table",
      head,
      changes.map((change) => row(change, title === "cards")),
    ),
  ];
  openDialog(`${sentence(COMPARED[title])}s that change`, body, [], { wide: true, dismiss: "Close" });
}

/** How many of the compared cards the live model passes. */
const goodCards = (found) => (found.passed ?? 0) - found.now_pass + found.now_fail;

function comparison([title, found]) {
  if (found.error) return h("p.quiet", `No ${COMPARED[title]}s were compared: ${found.error}`);
  const others = found.changed - found.now_pass - found.now_fail;
  const figures = counts({ "now pass": found.now_pass, "now fail": found.now_fail, "other changes": others });
  const tile = button(
    [
      h("b", `On ${several(found.cards, COMPARED[title])}, of which ${count(goodCards(found))} passed`),
      figures,
    ],
    () => showChanges(title, found),
    ".tile",
  );
  tile.disabled = !found.changed;
  return tile;
}

function activate({ model, notes, against, comparisons: { cards } }, live) {
  const body = [
    live && against !== live && notice("warn", "It has not been compared with the model that is now live."),
    live &&
      !(goodCards(cards ?? {}) > 0) &&
      notice("warn", "No recorded card that passed was compared, so it may reject good cards."),
    cards?.now_fail > 0 &&
      notice("warn", `It rejects ${several(cards.now_fail, "recorded card")} that the live model passes.`),
    cards?.now_pass > 0 &&
      notice(
        "warn",
        `It passes ${several(cards.now_pass, "recorded card")} that the live model rejects. Be sure that they are good.`,
      ),
    notes.map((note) => h("p", sentence(note))),
    h("p.quiet", "It takes over between two cards. You can roll back afterwards."),
  ];
  const premise = { model: live ?? "" };
  const work = () => post("model/activate", { model, premise }).then(() => toast("The new model is live."));
  openDialog(`Activate model ${short(model)}?`, body, [["Activate", work]]);
}

function candidatePanel(candidate, live, stale, marked) {
  const header = step("3", "Check and activate");
  if (!candidate) return [header, h("p.empty", "A new model appears here, compared with the live one.")];
  const { model, method, fields, job, notes, against, comparisons } = candidate;
  const source = several(candidate.scans, "scan") + (job ? ` of ${job}` : "");
  const isLive = model === live;
  const details = [
    h(
      "p",
      h("b", `Model ${short(model)}`),
      h("span.quiet", ` reads ${fields.join(", ")} by ${METHODS[method]}, from ${source}.`),
    ),
    isLive && notice("good", "This model is live."),
    stale && notice("warn", "The scans have changed since this training."),
    marked > 0 && notice("warn", `${several(marked, "scan")} left out, and marked in the gallery.`),
    against && h("p.quiet", `Against ${against === live ? "the live model" : `model ${short(against)}`}:`),
    Object.entries(comparisons).map(comparison),
    notes.map((note) => h("p.quiet", sentence(note))),
  ];
  const report = button("Read the report", () => showReport(`Model ${short(model)}`, "training/report"));
  return [
    header,
    h(".stack.scroll", details),
    h(".row", report, !isLive && button("Activate", () => activate(candidate, live), ".primary.push")),
  ];
}

function livePanel(live, previousFile) {
  const previous = previousFile?.match(/([^/]+)\.model$/)[1];
  const work = () =>
    post("model/roll-back", { model: previous, premise: { model: live } }).then(() =>
      toast("The earlier model is live again."),
    );
  const rollBack = () =>
    openDialog(`Roll back to model ${short(previous)}?`, h("p.quiet", "It takes over between two cards."), [
      ["Roll back", work],
    ]);
  return h(
    "header",
    h("", h("h2", "Live model"), h("h3", live ? short(live) : "–")),
    previous && button("Roll back", rollBack),
  );
}

export async function update({ status }) {
  const live = status?.model;
  refill($("live-model"), [live, status?.previous_model], () => livePanel(live, status?.previous_model));
  const training = await get("training");
  const { revision, progress, candidate, failure, stale } = training;
  // Another browser may have changed the scans, and a training marks them.
  const about = JSON.stringify([revision, Boolean(progress), candidate?.model, failure]);
  if (about !== shownScans) await loadScans();
  shownScans = about;
  showTraining(training);
  const marked = failure ? 0 : scans.filter((scan) => scan.fault).length;
  refill($("candidate"), [candidate, live, stale, marked], () =>
    candidatePanel(candidate, live, stale, marked),
  );
}

$("scans-job").onchange = action(() => {
  const [file] = $("scans-job").files;
  $("scans-job").value = "";
  return trainFromJob(file);
});
