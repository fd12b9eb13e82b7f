// The Job view, and in it the open job.

import { change, premiseOf } from "./api.js";
import { number, voidPass } from "./card.js";
import { loadJobs, showAccount } from "./closed-jobs.js";
import { button, field, keypad, numberField, openDialog, wholeNumber } from "./dialogs.js";
import { $, count, counts, fill, h, notice, refill, several } from "./dom.js";
import { noteOpenJob, offerProducts } from "./next-job.js";

let job; // the open one; null if there is none, and undefined until the station says
let listedAt; // the id of the job that was open when the closed ones were listed

export function progressOf({ listing, position, cards }) {
  if (!listing) return h("p", `${several(cards, "card")}, with numbers from the triggers`);
  const used = Math.min(position - 1, listing.count);
  const share = h("span.quiet.push", `${Math.floor((100 * used) / listing.count)}%`);
  return [
    h(".row", h(".figure", count(used), h("small", `of ${count(listing.count)}`)), share),
    h("progress", { max: listing.count, value: used }),
  ];
}

function move() {
  const input = field("Record");
  const help = h(
    "p.quiet",
    `The list is at record ${count(job.position)}. The next card will be compared with the one that you type, from 1 to ${count(job.listing.count)}.`,
  );
  const premise = { ...premiseOf(job), position: job.position };
  const work = () => change("move", { record: wholeNumber(input), premise });
  openDialog("Move the position", [help, input, keypad(input)], [["Move", work]]);
}

function voidCard() {
  const input = numberField("Number");
  const help = h(
    "p.quiet",
    "For a card that passed, and was then ejected or destroyed. Type its whole number.",
  );
  const premise = premiseOf(job);
  const work = () => voidPass({ number: input.value, premise });
  openDialog("Void a card", [help, input, keypad(input)], [["Void", work, ".danger"]]);
}

function close() {
  const left = job.listing ? job.listing.count - job.position + 1 : 0;
  const body = [
    left > 0 && notice("warn", `The list has ${several(left, "record")} left.`),
    h("p.quiet", "Every number without a pass goes on the reprint list."),
  ];
  const premise = premiseOf(job);
  const work = async () => showAccount((await change("close_job", { premise })).reconciliation);
  openDialog(`Close ${job.name}?`, body, [["Close the job", work]]);
}

export const enter = (product) => Promise.all([loadJobs(), offerProducts(product)]);

const facts = h(".stack");

export async function update({ status }) {
  noteOpenJob((job = status?.job));
  refill($("open-job"), [Boolean(status), job?.id, job?.listing?.hash, status?.product_name], () => [
    h("h2", job ? `Open job of ${status.product_name}` : "Open job"),
    job
      ? [h("h3", job.name), facts]
      : h("p.empty", status ? "No job is open." : "The station does not answer."),
    job &&
      h(
        ".row",
        job.listing && button("Move the position", move),
        button("Void a card", voidCard),
        button("Close the job", close, ".push"),
      ),
  ]);
  if (job) {
    const next = status.next_expected && [
      h("p.quiet", `The next card is record ${count(job.position)}:`),
      h(".numbers", number(status.next_expected)),
    ];
    fill(
      facts,
      progressOf(job),
      counts({ "cards passed": job.passed, "cards rejected": job.failed, "passes voided": job.voided }),
      next,
    );
  }
  if (!status || listedAt === (job?.id ?? 0)) return;
  if (listedAt !== undefined) await loadJobs();
  listedAt = job?.id ?? 0;
}
