// A product's models by date, and choosing one.

import { post } from "./api.js";
import { button, openDialog, toast } from "./dialogs.js";
import { dateOf, h } from "./dom.js";

export const short = (hash) => hash.slice(0, 8);

export function modelDate({ model, models }) {
  const added = models.find((each) => each.hash === model)?.added;
  return added ? dateOf(added).slice(0, 16) : model && short(model);
}

/** Ask before `model` becomes the product's. `inUse` is the number of the product that the line runs. */
export function confirmModel(title, remarks, model, product, inUse) {
  const isLive = product.id === inUse;
  const premise = { product: inUse, model: isLive ? (product.model ?? "") : null };
  const when = isLive
    ? "It takes over between two cards."
    : `It goes live with the next job of ${product.name}.`;
  async function work() {
    await post(`model?product=${product.id}`, { model, premise });
    toast(isLive ? `Model ${short(model)} is live.` : when);
  }
  openDialog(
    title,
    [remarks, h("p.quiet", when, product.model && " The earlier models are kept.")],
    [["Activate", work]],
  );
}

export function showModels(product, inUse) {
  function row({ hash, added }) {
    const date = dateOf(added).slice(0, 16);
    function choose() {
      dialog.close();
      confirmModel(`Activate the model of ${date}?`, null, hash, product, inUse);
    }
    const state = hash === product.model ? h("b.good", "Active") : button("Activate", choose);
    return h(".row.model", h("b", date), h("span.quiet", short(hash)), h("span.push", state));
  }
  const rows = product.models.toReversed().map(row);
  const dialog = openDialog(`Models of ${product.name}`, rows, [], { dismiss: "Close" });
}
