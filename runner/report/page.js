/* Adds filters to report.html, and opens the checks that are linked to or printed. */
"use strict";

function addFilter(list) {
  const items = [...list.querySelectorAll("[data-kind]")];
  const texts = items.map((item) => item.textContent.toLowerCase());
  const bar = document.createElement("div");
  const search = bar.appendChild(document.createElement("input"));
  const count = document.createElement("output");
  const chosen = new Set();

  function update() {
    const words = search.value.toLowerCase().split(/\s+/);
    items.forEach((item, index) => {
      item.hidden = (chosen.size > 0 && !chosen.has(item.dataset.kind)) ||
        !words.every((word) => texts[index].includes(word));
    });
    for (const group of list.querySelectorAll(".group"))
      group.hidden = !group.querySelector("[data-kind]:not([hidden])");
    count.textContent = `${items.filter((item) => !item.hidden).length} of ${items.length}`;
  }

  for (const kind of [...new Set(items.map((item) => item.dataset.kind))].sort()) {
    const button = bar.appendChild(document.createElement("button"));
    button.textContent = button.value = kind;
    button.ariaPressed = "false";
    button.addEventListener("click", () => {
      if (!chosen.delete(kind))
        chosen.add(kind);
      button.ariaPressed = String(chosen.has(kind));
      update();
    });
  }
  search.type = "search";
  search.placeholder = search.ariaLabel = "Filter by any word";
  search.addEventListener("input", update);
  bar.className = "filter";
  bar.append(count);
  list.prepend(bar);
  update();
}

function reveal() {
  const check = document.querySelector("details:target");
  if (!check)
    return;
  check.open = true;
  check.hidden = check.closest(".group, .findings").hidden = false;
  check.scrollIntoView();
}

document.querySelectorAll(".filtered").forEach(addFilter);
addEventListener("hashchange", reveal);
addEventListener("load", reveal);
addEventListener("beforeprint", () => {
  for (const check of document.querySelectorAll(".findings details"))
    check.open = true;
});
