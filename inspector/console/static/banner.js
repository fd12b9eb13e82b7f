// The state of the line, above every view: a word, a shape and a colour, its cause, and what clears it.

import { change, post, premiseOf } from "./api.js";
import { inWords } from "./card.js";
import { button, openDialog, toast } from "./dialogs.js";
import { $, count, fill, h, icon, refill, sentence, several } from "./dom.js";

const IDLE_S = 5; // with no card for this long, the last one is history

const NOT_READY = { no_model: "No model", no_camera: "No camera", no_journal: "No journal" };

export const isFresh = (line) => Boolean(line.card) && line.card_age_s < IDLE_S;

/** Why the next card would have no number to be compared with, if that is so. */
function lackOfNumbers(line) {
  const { job, trigger } = line.status;
  if (job?.listing && job.position > job.listing.count)
    return ["List done", `${job.name} has no record left. Close the job, or run a reprint list.`];
  if (job || (isFresh(line) && line.card.expected && !line.card.job_id)) return null;
  const unless = trigger === "software" ? ", unless its trigger brings a number" : "";
  return ["No job", `No card can pass${unless}.`];
}

function describe(line) {
  const { status, message, warnings } = line;
  if (!status) return ["lost", "No connection", line.silence ?? "The station does not answer."];
  if (status.stop) return ["stopped", "Stopped", inWords(message)];
  if (status.capturing) {
    const left = several(status.capturing, "more good card");
    return ["warning", "Capturing", `Run ${left} of ${status.product_name}. None of them passes.`];
  }
  if (!status.ready) return ["fault", NOT_READY[status.state] ?? "Not ready", message];
  const word = isFresh(line) ? "Running" : "Ready";
  const [lack, why] = lackOfNumbers(line) ?? [];
  if (lack || warnings.length)
    return ["warning", lack ?? word, [why, ...warnings].filter(Boolean).map(sentence).join("\n")];
  if (isFresh(line))
    return ["running", word, status.job ? `${status.product_name} · ${status.job.name}` : "No job is open."];
  return ["waiting", word, status.finished ? "Every frame has been inspected." : "Waiting for cards."];
}

const remedy = (stop) => (stop.cause === "journal" ? "Accept the journal" : "Clear the stop");

let current;
let followLine; // keeps the open dialog true

/** The station never resynchronises by itself, and neither does one careless touch. */
function confirmClear({ status: { stop, job, next_expected: next } }) {
  const about = ({ job, stop }) => ({ ...premiseOf(job), position: job?.position, stop: stop?.cause });
  const premise = about({ job, stop });
  const op = stop.cause === "journal" ? "accept_journal" : "clear";
  const here = job?.listing && `record ${count(job.position)}`;
  const [cause, reached] = [h("p"), h("span")];
  const clear = (how) => async () => {
    followLine = null;
    await change(op, { ...how, premise });
  };
  const follows = op === "clear" && stop.resume_at;
  const body = [
    cause,
    here && next && h("p.quiet", `The list is at ${here}, whose number ends in ${next.slice(-8)}.`),
    follows && h("p.quiet", "While cards go by, the record to move to follows them."),
  ];
  const dialog = openDialog(remedy(stop), body, [
    [here ? `Continue at ${here}` : "Continue", clear({}), follows ? "" : ".primary"],
    follows && [reached, clear({ follow: true })],
  ]);

  followLine = ({ status, message }) => {
    if (!dialog.open || !status) return;
    if (JSON.stringify(about(status)) !== JSON.stringify(premise)) {
      dialog.close();
      return toast(
        status.stop ? "The line has changed. Look at it again." : "Someone else cleared the stop.",
      );
    }
    fill(cause, sentence(inWords(message)));
    const record = status.stop.resume_at;
    if (record) refill(reached, record, () => `Move to record ${count(record)}`);
  };
  followLine(current);
}

export function showBanner(line) {
  const [state, word, cause] = describe(line);
  const { status } = (current = line);
  document.body.dataset.state = state;
  document.title = `${word} · Inspector`;
  refill($("state"), [state, word], () => [icon(state === "fault" ? "warning" : state), word]);
  refill($("cause"), cause, () => sentence(cause));
  refill($("remedy"), [word, status?.stop?.cause], () => [
    status?.stop && h("button", { onclick: () => confirmClear(current) }, remedy(status.stop)),
    word === "No model" && h("a.button", { href: "#teach" }, "Teach a model"),
    status?.capturing > 0 && button("End the capture", () => post("capture/end")),
    word === "No job" && h("a.button", { href: "#job" }, "Start a job"),
  ]);
  followLine?.(line);
}
