"use strict";
const IMAGES_PER_PAGE = 96;
const CLOSEUP_MARGIN = 1.6;
const FILTERS = { split: "split", class: "class_name", room: "room", condition: "condition" };
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rows = data.rows.map((values) => Object.fromEntries(data.fields.map((field, i) => [field, values[i]])));
const rowsById = new Map(rows.map((row) => [row.id, row]));
const made = new Set(rows.map((row) => `${row.column} ${row.set_id}`));
const DEFAULTS = { split: rows[0]?.split ?? "", class: "", room: "", condition: "", find: "", boxes: "1", page: "1", image: "" };
let chosen = [];
let drawnFor = null;

// The address holds the whole state, so that Back, a reload and a link all show the same thing.
function state() {
  return { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

function address(changes) {
  const changed = Object.entries({ ...state(), ...changes }).filter(([key, value]) => String(value) !== DEFAULTS[key]);
  return `#${new URLSearchParams(changed)}`;
}

function go(changes, step = "pushState") {
  history[step](null, "", address(changes));
  draw();
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const percent = (value, whole) => `${(100 * value) / whole}%`;
const path = (row) => `${row.split}/${row.file_name}`.split("/").map(encodeURIComponent).join("/");
const place = (row) => (row.condition === "no-context" ? "" : `${row.room}, ${row.support.replace(/^floor_.*/, "floor")}`);

function boxed(row) {
  const [x, y, width, height] = row.bbox;
  const box = element("span", { className: row.has_target ? "box" : "box absent" });
  Object.assign(box.style, {
    left: percent(x, row.width),
    top: percent(y, row.height),
    width: percent(width, row.width),
    height: percent(height, row.height),
  });
  const image = element("img", { loading: "lazy", decoding: "async", width: row.width, height: row.height });
  return [Object.assign(image, { alt: `${row.class_name}, ${data.labels[row.column]}`, src: path(row) }), box];
}

function figure(row) {
  const facts = [row.has_target ? `${row.size_dva.toFixed(1)}°` : "", place(row)].filter(Boolean).join(" · ");
  const caption = element("figcaption", {}, element("b", {}, data.labels[row.column]), facts);
  return element("figure", {}, element("a", { href: address({ image: row.id }), title: row.id }, ...boxed(row)), caption);
}

function gap(first, column) {
  const reason = made.has(`${column} ${first.set_id}`) ? "filtered out" : data.canReject ? "did not fit" : "not drawn";
  const blank = element("div", { className: "gap" }, reason);
  blank.style.aspectRatio = first.width / first.height;
  return element("figure", {}, blank, element("figcaption", {}, data.labels[column]));
}

// Every set has the same cells, so that a condition or a dose keeps its place down the page.
function section(images, columns) {
  const [first] = images;
  const notes = [first.set_id, `apartment ${first.apartment}`, ...(first.pair_id ? [`pair ${first.pair_id}`] : [])];
  const heading = element("h2", {}, first.class_name, ...notes.map((note) => element("small", {}, note)));
  const cells = columns.map((column) => {
    const row = images.find((image) => image.column === column);
    return row ? figure(row) : gap(first, column);
  });
  const node = element("section", {}, heading, element("div", { className: "images" }, ...cells));
  if (data.canReject && columns.length > 1) heading.append(element("code", {}, rejectCommand(first)));
  return node;
}

function rejectCommand(row) {
  const local = location.protocol === "file:" && decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "");
  const onWindows = /^\/[A-Za-z]:/.test(local);
  const quoted = (text) => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const folder = onWindows ? `"${local.slice(1)}"` : quoted(local || "DIR");
  return `ocdgen reject ${folder} ${quoted(row.set_id)} --why TEXT`;
}

function drawSets(now) {
  const wanted = now.find.trim().toLowerCase();
  const filters = { ...now, split: /^(test|train|val)-/.exec(wanted)?.[1] ?? now.split };
  const passes = (row) => Object.entries(FILTERS).every(([key, field]) => !filters[key] || filters[key] === row[field]);
  for (const key of [...Object.keys(FILTERS), "find"]) byId(key).value = filters[key];
  const sets = new Map();
  for (const row of rows.filter((row) => passes(row) && `${row.id} ${row.pair_id ?? ""}`.toLowerCase().includes(wanted))) {
    if (!sets.has(row.set_id)) sets.set(row.set_id, []);
    sets.get(row.set_id).push(row);
  }
  chosen = [...sets.values()].flatMap((images) => images.sort((a, b) => a.column - b.column));
  const columns = [...new Set(chosen.map((row) => row.column))].sort((a, b) => a - b);
  const perPage = Math.ceil(IMAGES_PER_PAGE / Math.max(columns.length, 1));
  const page = Math.max(Math.min(parseInt(now.page) || 1, Math.ceil(sets.size / perPage)), 1);
  const start = (page - 1) * perPage;
  const shown = [...sets.values()].slice(start, start + perPage);
  byId("sets").className = columns.length === 1 ? "singles" : "";
  byId("sets").style.setProperty("--columns", columns.length);
  byId("sets").replaceChildren(...shown.map((images) => section(images, columns)));
  byId("status").textContent = shown.length ? `${start + 1}–${start + shown.length} of ${sets.size}` : "Nothing matches these filters";
  Object.assign(byId("previous"), { disabled: page === 1, onclick: () => turnTo({ page: page - 1 }) });
  Object.assign(byId("next"), { disabled: start + perPage >= sets.size, onclick: () => turnTo({ page: page + 1 }) });
}

function drawCloseup(row) {
  const [x, y, width, height] = row.bbox;
  const side = CLOSEUP_MARGIN * Math.max(width, height);
  const image = element("img", { src: path(row), alt: "" });
  Object.assign(image.style, {
    width: percent(row.width, side),
    left: percent(side / 2 - x - width / 2, side),
    top: percent(side / 2 - y - height / 2, side),
  });
  byId("closeup").replaceChildren(image);
}

function drawViewer(row) {
  const facts = {
    Set: row.set_id,
    Condition: data.labels[row.column],
    Object: row.has_target ? row.instance : "absent; the box shows where it would be",
    Apartment: row.apartment,
    Place: place(row),
    Home: row.home,
    Box: `${row.bbox[2]} × ${row.bbox[3]} px at ${row.bbox[0]}, ${row.bbox[1]}`,
    ...(row.has_target && { Size: `${row.size_dva.toFixed(1)}°`, Lift: `${row.lift_m} m`, Luminance: row.luminance, Contrast: row.contrast }),
  };
  const known = Object.entries(facts).filter(([, value]) => value !== null && value !== "");
  byId("name").textContent = row.id;
  byId("picture").replaceChildren(...boxed(row));
  byId("picture").style.width = `${row.width}px`;
  byId("facts").replaceChildren(...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, String(value))]));
  byId("file").href = path(row);
  byId("reject").textContent = rejectCommand(row);
  byId("rejecting").hidden = !data.canReject;
  drawCloseup(row);
  const index = chosen.indexOf(row);
  for (const [id, other] of [["before", chosen[index - 1]], ["after", chosen[index + 1]]]) {
    Object.assign(byId(id), { disabled: !other, onclick: () => go({ image: other.id }, "replaceState") });
  }
  if (!byId("viewer").open) byId("viewer").showModal();
}

function draw() {
  const { image, ...now } = state();
  byId("boxes").checked = document.body.classList.toggle("boxes", now.boxes !== "0");
  if (drawnFor !== JSON.stringify(now)) drawSets(now);
  drawnFor = JSON.stringify(now);
  if (rowsById.has(image)) drawViewer(rowsById.get(image));
  else byId("viewer").close();
}

function turnTo(changes, step) {
  go({ page: 1, ...changes }, step);
  window.scrollTo(0, 0);
}

for (const [key, field] of Object.entries(FILTERS)) {
  const values = [...new Set(rows.map((row) => row[field]))];
  if (key !== "split") byId(key).add(new Option("all", ""));
  for (const value of key === "class" || key === "room" ? values.sort() : values) byId(key).add(new Option(value, value));
  byId(key).addEventListener("change", (event) => turnTo({ [key]: event.target.value }));
}
byId("find").addEventListener("input", (event) => turnTo({ find: event.target.value }, state().find ? "replaceState" : "pushState"));
byId("boxes").addEventListener("change", (event) => go({ boxes: Number(event.target.checked) }));
byId("controls").addEventListener("submit", (event) => event.preventDefault());
byId("close").addEventListener("click", () => go({ image: "" }));
byId("viewer").addEventListener("cancel", () => go({ image: "" }));
byId("viewer").addEventListener("click", (event) => event.target === byId("viewer") && go({ image: "" }));
document.addEventListener("keydown", (event) => {
  const button = { ArrowLeft: "before", ArrowRight: "after" }[event.key];
  if (button && byId("viewer").open && !event.altKey && !event.metaKey) byId(button).click();
});
window.addEventListener("hashchange", draw);
draw();
