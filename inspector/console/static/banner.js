// The state of the line, above every view: a word, a shape and a colour, its cause, and what clears it.

import { change } from "./api.js";
import { openDialog } from "./dialogs.js";
import { $, count, h, icon, refill, sentence } from "./dom.js";

const IDLE_S = 5; // with no card for this long, the last one is history

const NOT_READY = { no_model: "No model", no_camera: "No camera", no_journal: "No journal" };

export const isFresh = (line) => Boolean(line.card) && line.card_age_s < IDLE_S;

function describe(line) {
  const { status } = line;
  if (!status) return ["lost", "No connection", line.silence ?? "The station does not answer."];
  if (status.stop) return ["stopped", "Stopped", status.stop.message];
  if (!status.ready) return ["fault", NOT_READY[status.state] ?? "Not ready", status.message];
  const word = isFresh(line) ? "Running" : "Ready";
  if (status.warnings.length) return ["warning", word, status.warnings.map(sentence).join("\n")];
  if (isFresh(line)) return ["running", word, status.job ? `Job ${status.job.name}` : "No job is open."];
  return ["waiting", word, status.finished ? "Every frame has been inspected." : "Waiting for cards."];
}

const remedy = (stop) => (stop.cause === "journal" ? "Accept the journal" : "Clear the stop");

/** The station never resynchronises by itself, and neither does one careless touch. */
function confirmClear({ stop, job, next_expected: next }) {
  const clear = (record) => () => change(stop.cause === "journal" ? "accept_journal" : "clear", { record });
  const here = job?.listing && `record ${count(job.position)}`;
  const body = [
    h("p", sentence(stop.message)),
    here && next && h("p.quiet", `The list is at ${here}, whose number ends in ${next.slice(-8)}.`),
  ];
  openDialog(remedy(stop), body, [
    [here ? `Continue at ${here}` : "Continue", clear(null), stop.resume_at ? "" : ".primary"],
    stop.resume_at && [`Move to record ${count(stop.resume_at)}`, clear(stop.resume_at)],
  ]);
}

let current;

export function showBanner(line) {
  const [state, word, cause] = describe(line);
  const { status } = (current = line);
  document.body.dataset.state = state;
  document.title = `${word} · Inspector`;
  refill($("state"), [state, word], () => [icon(state === "fault" ? "warning" : state), word]);
  refill($("cause"), cause, () => sentence(cause));
  refill($("remedy"), [state, status?.state, status?.stop?.cause], () => [
    status?.stop && h("button", { onclick: () => confirmClear(current.status) }, remedy(status.stop)),
    status?.state === "no_model" && h("a.button", { href: "#teach" }, "Teach a model"),
  ]);
}
