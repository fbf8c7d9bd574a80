// Filters and sorts the tables whose rows have keys. Without scripts, a page shows every row in its first order.
"use strict";
const tables = [...document.querySelectorAll(".rc-sortable table")];
const rows = tables.flatMap(table => [...table.tBodies[0].rows]);
const facets = new Map(rows.map(row => [row, JSON.parse(row.dataset.facets)]));
const searched = new Map(rows.map(row => [row, `${row.innerText} ${facets.get(row).label.join(" ")}`.toLowerCase()]));
const collator = new Intl.Collator(undefined, {numeric: true});

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function sort(table, header) {
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = direction === 1 ? "ascending" : "descending";
  const keyed = [...table.tBodies[0].rows].map(row => {
    const cell = row.cells[header.cellIndex];
    return [cell.dataset.order ? JSON.parse(cell.dataset.order) : cell.textContent, row];
  });
  keyed.sort(([a], [b]) => direction * (typeof a === "number" ? a - b : collator.compare(a, b)));
  table.tBodies[0].append(...keyed.map(([, row]) => row));
}

function filter(form) {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  const fits = (row, [name, value]) => name === "search"
    ? value.toLowerCase().split(/\s+/).every(word => searched.get(row).includes(word))
    : facets.get(row)[name].includes(value);
  for (const row of rows) row.hidden = !chosen.every(choice => fits(row, choice));
  for (const table of tables) {
    const all = [...table.tBodies[0].rows], shown = all.filter(row => !row.hidden).length;
    table.hidden = !shown;
    table.closest("section").querySelector("output").value = chosen.length ? `${shown} of ${all.length}` : all.length;
  }
  return chosen;
}

function addFilters() {
  const form = element("form", {role: "search", onsubmit: event => event.preventDefault()});
  form.append(element("input", {name: "search", type: "search", placeholder: "Search", ariaLabel: "Search"}));
  for (const name of ["owner", "label", "status"]) {
    const values = [...new Set(rows.flatMap(row => facets.get(row)[name]))].sort(collator.compare);
    const options = values.map(value => new Option(value, value));
    if (values.length) form.append(element("select", {name, ariaLabel: name}, new Option(`Any ${name}`, ""), ...options));
  }
  document.querySelector("header").after(form);
  // The choices are kept in the address, so that a team can bookmark its own view.
  form.oninput = () => history.replaceState(null, "", `#${new URLSearchParams(filter(form))}`);
  onhashchange = () => {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const field of form.elements) field.value = given.get(field.name) ?? "";
    filter(form);
  };
  onhashchange();
}

for (const table of tables) {
  table.closest("section").querySelector("h2").append(" ", element("output"));
  for (const header of table.tHead.rows[0].cells) {
    header.append(element("button", {type: "button", onclick: () => sort(table, header)}, ...header.childNodes));
  }
}
if (rows.length) addFilters();
