// The Products view: the station's library, and the way to a new product.

import { get, post, upload } from "./api.js";
import { jobFiles } from "./bench.js";
import { picture } from "./card.js";
import { button, keypad, openDialog, pickFile, toast, wordField } from "./dialogs.js";
import { $, h, icon, refill, several } from "./dom.js";
import { modelDate, showModels } from "./models.js";
import { editProduct } from "./product-settings.js";
import { confirmCapture } from "./scans.js";

const REFRESH_MS = 1000;

let asked = 0;

const pictureOf = ({ id, picture: stamp }) =>
  picture(stamp && `/api/products/${id}/picture?stamp=${stamp}`, 0, "No card has passed yet");
const summary = (product) =>
  `${product.model ? `Model of ${modelDate(product)}` : "Not taught yet"} · ${several(product.scans, "scan")}`;
const goTo = (view, { id }) => (location.hash = `${view}/${id}`);

function confirmRemoval({ id, name, scans }) {
  const body = h(
    "p",
    `Its ${several(scans, "scan")} and its settings cannot be brought back. The journal keeps its jobs.`,
  );
  openDialog(`Remove ${name}?`, body, [
    ["Remove", () => post(`products/${id}/remove`).then(load), ".danger"],
  ]);
}

function openProduct(product, inUse) {
  const { id, name, model } = product;
  const links =
    model && h("a.button", { href: `/api/products/${id}/export`, download: "" }, icon("download"), "Export");
  const choices = [
    id !== inUse && id !== 1 && ["Remove", () => confirmRemoval(product), ".danger"],
    ["Settings", () => editProduct(product, load), ""],
    model && ["Models", () => showModels(product, inUse), ""],
    ["Teach", () => goTo("teach", product), model ? "" : ".primary"],
    model && ["Start a job", () => goTo("job", product)],
  ];
  const body = [h(".portrait", pictureOf(product)), h("p.quiet", `Product ${id} · ${summary(product)}`)];
  openDialog(name, body, choices, { wide: true, dismiss: "Close", links });
}

async function load() {
  const { products, in_use: inUse } = await get("products");
  const tile = (product) => {
    const title = h(".row", h("b", product.name), product.id === inUse && h("b.good.push", "In use"));
    const parts = [pictureOf(product), title, h("span.quiet", summary(product))];
    return button(parts, () => openProduct(product, inUse), ".tile");
  };
  refill($("products"), [products, inUse], () => products.map(tile));
}

export const enter = load;

export async function update() {
  if (Date.now() - asked < REFRESH_MS) return;
  asked = Date.now();
  await load();
}

function askName() {
  const input = wordField("Name");
  const help = h("p.quiet", "Name it, choose its job file, and run a few good cards. No number is typed.");
  async function work() {
    const { product } = await post("products", { name: input.value });
    goTo("teach", product);
    askJob(product);
  }
  openDialog("New product", [help, input, keypad(input)], [["Next", work]]);
}

function askJob(product) {
  const help = h("p", "The cards that you run next must be in this file, in any order.");
  const choose = () =>
    pickFile((file) => {
      jobFiles.set(product.id, file);
      confirmCapture(product);
    });
  openDialog(`The job of ${product.name}`, help, [["Choose the job file", choose]], { dismiss: "Later" });
}

function askImport(file) {
  const input = wordField("Another name, if you like");
  async function work() {
    const order = { batch: await upload([file]), file: file.name, name: input.value.trim() || null };
    const { product } = await post("products/import", order);
    await load();
    toast(`${product.name} is imported.`);
  }
  openDialog(`Import ${file.name}?`, [input, keypad(input)], [["Import", work]]);
}

$("new-product").onclick = askName;
$("import-product").onclick = () => pickFile(askImport);
