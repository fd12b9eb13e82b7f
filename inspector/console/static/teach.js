// The right half of the Teach view: training, judging the new model, activating and rolling back.

import { get, post } from "./api.js";
import { openCard, REASONS } from "./card.js";
import { button, openDialog, showReport, toast } from "./dialogs.js";
import { $, counts, h, notice, refill, sentence, several } from "./dom.js";
import { loadScans, scans, showScans } from "./scans.js";

const METHODS = { pixels: "selected pixels", qr: "the QR projection" };
const COMPARED = { cards: "recorded card", scans: "scan" };

const step = (order, title) => h("h2", h("i", order), title);
const short = (hash) => hash.slice(0, 8);

export const enter = loadScans;

function showTraining({ progress, error }, labelled) {
  $("scan-tools").disabled = Boolean(progress);
  refill($("train"), [Boolean(progress), error, labelled], () => {
    const start = button(
      labelled ? `Train on ${several(labelled, "scan")}` : "Train",
      () => post("training"),
      ".primary",
    );
    start.disabled = !labelled;
    const control = progress ? button("Cancel", () => post("training/cancel")) : start;
    return [
      h("header", step("2", "Train"), control),
      progress && h(".stack", { id: "stage" }),
      error && notice("bad", error),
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
      h("td", why),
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

function comparison([title, found]) {
  if (found.error) return h("p.quiet", `No ${COMPARED[title]}s were compared: ${found.error}`);
  const others = found.changed - found.now_pass - found.now_fail;
  const figures = counts({ "now pass": found.now_pass, "now fail": found.now_fail, "other changes": others });
  const tile = button(
    [h("b", `On ${several(found.cards, COMPARED[title])}`), figures],
    () => showChanges(title, found),
    ".tile",
  );
  tile.disabled = !found.changed;
  return tile;
}

function activate({ model, notes, comparisons: { cards } }) {
  const body = [
    cards?.now_pass > 0 &&
      notice(
        "warn",
        `It passes ${several(cards.now_pass, "recorded card")} that the live model rejects. Be sure that they are good.`,
      ),
    notes.map((note) => h("p", sentence(note))),
    h("p.quiet", "It takes over between two cards. You can roll back afterwards."),
  ];
  const work = () => post("model/activate", { model }).then(() => toast("The new model is live."));
  openDialog(`Activate model ${short(model)}?`, body, [["Activate", work]]);
}

function candidatePanel(candidate, live, stale) {
  const header = step("3", "Check and activate");
  if (!candidate) return [header, h("p.empty", "A new model appears here, compared with the live one.")];
  const { model, method, left_out: leftOut, notes, against, comparisons } = candidate;
  const isLive = model === live;
  const details = [
    h(
      "p",
      h("b", `Model ${short(model)}`),
      h("span.quiet", ` reads by ${METHODS[method]}, from ${several(candidate.scans, "scan")}.`),
    ),
    isLive && notice("good", "This model is live."),
    stale && notice("warn", "The scans have changed since this training."),
    leftOut.length > 0 &&
      notice("warn", `${several(leftOut.length, "scan")} left out, and marked in the gallery.`),
    against && h("p.quiet", `Against ${against === live ? "the live model" : `model ${short(against)}`}:`),
    Object.entries(comparisons).map(comparison),
    notes.map((note) => h("p.quiet", sentence(note))),
  ];
  const report = button("Read the report", () => showReport(`Model ${short(model)}`, "/api/training/report"));
  return [
    header,
    h(".stack.scroll", details),
    h(".row", report, !isLive && button("Activate", () => activate(candidate), ".primary.push")),
  ];
}

function livePanel(live, previousFile) {
  const previous = previousFile?.match(/([^/]+)\.model$/)[1];
  const work = () =>
    post("model/roll-back", { model: previous }).then(() => toast("The earlier model is live again."));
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
  refill($("live-model"), [status?.model, status?.previous_model], () =>
    livePanel(status?.model, status?.previous_model),
  );
  const training = await get("training");
  const { candidate } = training;
  const labels = Object.fromEntries(scans.map(({ name, number }) => [name, number]));
  const stale = candidate && JSON.stringify(candidate.numbers) !== JSON.stringify(labels);
  showScans(candidate);
  showTraining(training, scans.filter((scan) => scan.number).length);
  refill($("candidate"), [candidate, status?.model, stale], () =>
    candidatePanel(candidate, status?.model, stale),
  );
}
