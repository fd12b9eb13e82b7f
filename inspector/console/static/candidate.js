// A newly taught model: what it would change, and activating it.

import { jobFiles } from "./bench.js";
import { inWords, openCard, REASONS } from "./card.js";
import { button, openDialog, showReport } from "./dialogs.js";
import { count, counts, h, notice, sentence, several } from "./dom.js";
import { confirmModel, short } from "./models.js";
import { checkOnEntering } from "./next-job.js";

const METHODS = { pixels: "selected pixels", qr: "the QR projection" };
const COMPARED = { cards: "recorded card", scans: "scan" };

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
    ["Card", "Active model", "New model", "Why"].map((label) => h("th", label)),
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

/** How many of the compared cards the active model passes. */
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

function activate({ model, notes, against, comparisons: { cards } }, product, inUse) {
  const live = product.model;
  const body = [
    live && against !== live && notice("warn", "It has not been compared with the model that is now active."),
    live &&
      !(goodCards(cards ?? {}) > 0) &&
      notice("warn", "No recorded card that passed was compared, so it may reject good cards."),
    cards?.now_fail > 0 &&
      notice("warn", `It rejects ${several(cards.now_fail, "recorded card")} that the active model passes.`),
    cards?.now_pass > 0 &&
      notice(
        "warn",
        `It passes ${several(cards.now_pass, "recorded card")} that the active model rejects. Be sure that they are good.`,
      ),
    notes.map((note) => h("p", sentence(note))),
  ];
  confirmModel(`Activate model ${short(model)}?`, body, model, product, inUse);
}

function startJob({ id }) {
  checkOnEntering(jobFiles.get(id));
  location.hash = `job/${id}`;
}

/** `marked` counts the scans that it left out and that have not been changed since. */
export function candidatePanel({ candidate, product, stale }, status, marked) {
  if (!candidate) return h("p.empty", "A new model appears here, compared with the active one.");
  const live = product.model;
  const { model, method, fields, job, notes, against, comparisons } = candidate;
  const source = several(candidate.scans, "scan") + (job ? ` of ${job}` : "");
  const isActive = model === live;
  const details = [
    h(
      "p",
      h("b", `Model ${short(model)}`),
      h("span.quiet", ` reads ${fields.join(", ")} by ${METHODS[method]}, from ${source}.`),
    ),
    isActive && notice("good", "This model is active."),
    stale && notice("warn", "The scans have changed since this training."),
    marked > 0 && notice("warn", `${several(marked, "scan")} left out, and marked in the gallery.`),
    against && h("p.quiet", `Against ${against === live ? "the active model" : `model ${short(against)}`}:`),
    Object.entries(comparisons).map(comparison),
    notes.map((note) => h("p.quiet", sentence(note))),
  ];
  const report = button("Read the report", () =>
    showReport(`Model ${short(model)}`, "training/report", { product: product.id }),
  );
  const next = isActive
    ? !status?.job && button("Start a job", () => startJob(product), ".primary.push")
    : status && button("Activate", () => activate(candidate, product, status.product), ".primary.push");
  return [h(".stack.scroll", details), h(".row", report, next)];
}
