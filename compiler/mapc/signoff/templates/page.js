
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFC").toLowerCase();
const filters = byId("filters");
const search = byId("search");
const rows = all(".fields tbody tr");

function applyFilters() {
  const wanted = fold(search.value.trim());
  const show = filters.elements.show.value;
  const classes = [show === "all" ? "" : show, byId("required").checked ? "required" : ""].filter(Boolean);
  const filtered = Boolean(wanted || classes.length);
  for (const row of rows) {
    row.hidden = !(classes.every((name) => row.classList.contains(name)) && row.dataset.words.includes(wanted));
  }
  for (const part of all(".part")) part.hidden = Boolean(wanted) && !fold(part.textContent).includes(wanted);
  for (const cluster of all(".cluster")) filterCluster(cluster);
  for (const flow of all(".flow")) {
    flow.hidden = !flow.querySelector(".cluster:not([hidden])");
    makeTabStop(nodesOf(flow)[0], flow);
  }
  for (const table of all(".fields")) table.hidden = !table.querySelector("tbody tr:not([hidden])");
  for (const spec of all(".spec")) {
    const reasons = [".fields:not([hidden])", wanted && ".part:not([hidden])", show === "invalid" && ":scope > .error"];
    spec.hidden = filtered && !spec.querySelector(reasons.filter(Boolean).join());
  }
  const shown = rows.filter((row) => !row.hidden).length;
  byId("count").textContent = `${filtered ? `${shown} of ` : ""}${rows.length} field${rows.length === 1 ? "" : "s"}`;
  byId("order").hidden = filtered;
  byId("partial").hidden = !filtered;
  byId("nothing").hidden = Boolean(document.querySelector(".spec:not([hidden])"));
}

function filterCluster(cluster) {
  const wires = all("path", cluster).filter((wire) => !byId(wire.dataset.field).hidden);
  const joined = endsOf(wires, cluster);
  cluster.hidden = !wires.length;
  for (const each of all(".node, path", cluster)) each.classList.toggle("out", !joined.has(each));
}

// Some wires, and the columns and fields at their ends.
function endsOf(wires, within) {
  const keys = new Set(wires.flatMap((wire) => [wire.dataset.column, wire.dataset.field]));
  return new Set([...wires, ...all(".node", within).filter((node) => keys.has(node.dataset.column ?? node.dataset.field))]);
}

function wiresOf(node) {
  const end = "column" in node.dataset ? "column" : "field";
  return all("path", node.closest(".flow")).filter((wire) => wire.dataset[end] === node.dataset[end]);
}

function trace(event) {
  for (const each of all(".tracing, .traced")) each.classList.remove("tracing", "traced");
  const node = event.target.closest?.(".node");
  if (!node) return;
  const wires = wiresOf(node);
  for (const wire of wires) wire.closest(".cluster").classList.add("tracing");
  for (const each of endsOf(wires, node.closest(".flow"))) each.classList.add("traced");
}

const nodesOf = (flow, side = "field") => all(`.cluster:not([hidden]) .node.${side}:not(.out)`, flow);

// A picture is one stop for Tab, however many fields it has; the arrow keys move within it.
function makeTabStop(node, flow) {
  for (const each of all(".node", flow)) each.tabIndex = each === node ? 0 : -1;
}

function neighbour(node, key) {
  const side = node.classList.contains("field") ? "field" : "column";
  const nodes = nodesOf(node.closest(".flow"), side);
  const across = [...endsOf(wiresOf(node), node.closest(".cluster"))].find((each) => each.matches(`.node:not(.${side}, .out)`));
  const at = nodes.indexOf(node);
  return {
    ArrowUp: nodes[at - 1] ?? node,
    ArrowDown: nodes[at + 1] ?? node,
    Home: nodes[0],
    End: nodes.at(-1),
    [side === "field" ? "ArrowLeft" : "ArrowRight"]: across,
  }[key];
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const next = event.target.matches(".node") && neighbour(event.target, event.key);
  if (next) {
    makeTabStop(next, next.closest(".flow"));
    next.focus();
  } else if (event.key === "/" && event.target !== search) {
    search.select();
    search.focus();
  } else if (event.key === "Escape") {
    clearFilters();
  } else return;
  event.preventDefault();
});

function clearFilters() {
  filters.reset();
  applyFilters();
}

// A link must not lead to something that the filters hide.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && byId(link.hash.slice(1)).closest("[hidden]")) clearFilters();
});

const inView = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    const link = document.querySelector(`nav a[href="#${target.id}"]`);
    if (isIntersecting) link.setAttribute("aria-current", "location");
    else link.removeAttribute("aria-current");
  }
}, { rootMargin: "-30% 0px -69% 0px" });
for (const spec of all(".spec")) inView.observe(spec);

document.addEventListener("mouseover", trace);
document.addEventListener("focusin", trace);
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  applyFilters();
  scrollTo(0, 0);
});
byId("clear").addEventListener("click", () => {
  clearFilters();
  search.focus();
});
filters.hidden = false;
applyFilters();
