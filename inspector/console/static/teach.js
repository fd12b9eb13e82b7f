// The Teach view of one product, and in it the training.

import { get, upload } from "./api.js";
import { bench, jobFiles } from "./bench.js";
import { candidatePanel } from "./candidate.js";
import { frame } from "./card.js";
import { button, openDialog, pickFile } from "./dialogs.js";
import { $, fill, h, notice, refill, sentence, several } from "./dom.js";
import { modelDate, showModels } from "./models.js";
import { capture, loadScans, scans } from "./scans.js";

const step = (order, title) => h("h2", h("i", order), title);

let shownScans; // what the gallery was loaded for

async function trainFromJob(file, waive) {
  jobFiles.set(bench.product, file);
  await bench.post("training", { batch: await upload([file]), job: file.name, waive });
}

/** With `waive`, what the last training refused is left unchecked. */
function chooseSource(waive) {
  const labelled = scans.filter((scan) => scan.number).length;
  const file = jobFiles.get(bench.product);
  const body = [
    h(
      "p",
      "From their job file, the scans need no labels: each card is looked up in it, with all its fields.",
    ),
    labelled < scans.length &&
      labelled > 0 &&
      h("p.quiet", "From labels, scans with no number are left out."),
    waive && notice("bad", "What was refused will not be checked, so a card can pass with a fault there."),
  ];
  openDialog(`Train on ${several(scans.length, "scan")}`, body, [
    [
      "Choose the job file",
      () => pickFile((picked) => trainFromJob(picked, waive)),
      labelled || file ? "" : ".primary",
    ],
    labelled > 0 && [
      `From ${several(labelled, "label")}`,
      () => bench.post("training", { waive }),
      file ? "" : ".primary",
    ],
    file && [`From ${file.name}`, () => trainFromJob(file, waive)],
  ]);
}

function showFailure({ message, has_picture: hasPicture, waivers }) {
  const body = [
    notice("bad", message),
    hasPicture && frame(`/api/${bench.path("training/refusal")}&at=${Date.now()}`),
  ];
  const actions = [waivers.length > 0 && ["Leave it unchecked…", () => chooseSource(true), ""]];
  openDialog("Why no model was taught", body, actions, { wide: true, dismiss: "Close" });
}

function showTraining({ progress, failure }) {
  $("scan-tools").disabled = Boolean(progress);
  refill($("train"), [Boolean(progress), failure, scans.length], () => {
    const label = scans.length ? `Train on ${several(scans.length, "scan")}` : "Train";
    const start = button(label, () => chooseSource(false), ".primary");
    start.disabled = !scans.length;
    const cancel = button("Cancel the training", () => bench.post("training/cancel"));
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

function modelPanel(product, inUse) {
  const title = h("h2", product.id === inUse ? "Live model" : "Active model");
  const date = h("h3", modelDate(product) ?? "None yet");
  return h("header", h("", title, date), product.model && button("Models", () => showModels(product, inUse)));
}

export async function enter(product) {
  bench.product = product || (await get("products")).in_use;
}

export async function update({ status }) {
  const training = await bench.get("training");
  const { product, revision, progress, candidate, failure, stale } = training;
  // Another browser or the station may have changed the scans, and a training marks them.
  const about = JSON.stringify([product.id, revision, Boolean(progress), candidate?.model, failure]);
  if (about !== shownScans) await loadScans();
  shownScans = about;
  fill($("scans-of"), `Good cards of ${product.name}`);
  $("capture").onclick = () => capture(product, status);
  showTraining(training);
  const marked = failure ? 0 : scans.filter((scan) => scan.fault).length;
  const line = [status?.product, Boolean(status?.job)];
  refill($("candidate"), [candidate, product, stale, marked, line], () => [
    step("3", "Check and activate"),
    candidatePanel(training, status, marked),
  ]);
  refill($("live-model"), [product, line], () => modelPanel(product, status?.product));
}
