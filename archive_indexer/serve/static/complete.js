// Makes the search box a combobox that completes titles. The form works without it.
"use strict";

(() => {
  const PAUSE_MS = 80;
  const form = document.querySelector("form.search");
  if (!form) return;
  const input = form.elements.q;
  const list = form.querySelector("[role=listbox]");
  const status = form.querySelector("[role=status]");
  let chosen = -1;
  let timer;
  let request;

  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  show([]);

  function element(tag, text) {
    return Object.assign(document.createElement(tag), { textContent: text });
  }

  function option(hit, number, hits) {
    const item = Object.assign(document.createElement("li"), { id: `completion-${number}`, dir: "auto" });
    const name = hit.completion || hit.title || hit.url;
    item.setAttribute("role", "option");
    item.dataset.key = hit.key;
    item.append(element("bdi", name));
    if (hit.title && hit.title !== name) item.append(element("small", hit.title));
    else if (hits.some((other) => other !== hit && other.title === name)) item.append(element("small", hit.url));
    return item;
  }

  function show(hits) {
    list.replaceChildren(...hits.map(option));
    list.hidden = !hits.length;
    input.setAttribute("aria-expanded", String(!list.hidden));
    status.textContent = hits.length ? `Matching titles: ${hits.length}` : "";
    choose(-1);
  }

  function choose(number) {
    chosen = number;
    [...list.children].forEach((item, at) => item.setAttribute("aria-selected", String(at === number)));
    if (number < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[number].id);
    list.children[number].scrollIntoView({ block: "nearest" });
  }

  // A late answer must not replace a newer one, nor open a list that was closed.
  function cancel() {
    clearTimeout(timer);
    request?.abort();
  }

  function close() {
    cancel();
    show([]);
  }

  async function complete() {
    cancel();
    if (!input.value.trim()) return show([]);
    const { signal } = (request = new AbortController());
    try {
      const answer = await fetch(`${form.dataset.suggest}?${new URLSearchParams({ q: input.value })}`, { signal });
      show(answer.ok ? (await answer.json()).hits : []);
    } catch {
      if (!signal.aborted) show([]);
    }
  }

  function open(item) {
    location.assign(`${form.dataset.page}?${new URLSearchParams({ key: item.dataset.key })}`);
  }

  input.addEventListener("input", () => {
    cancel();
    choose(-1);
    timer = setTimeout(complete, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    // The box itself is one of the places that the arrows go through.
    const places = list.children.length + 1;
    if (step && list.hidden) complete();
    else if (step) choose(((chosen + 1 + step + places) % places) - 1);
    else if (event.key === "Enter" && chosen >= 0) open(list.children[chosen]);
    else if (event.key === "Escape" && !list.hidden) close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  form.addEventListener("submit", close);
  // Else the box would lose the focus, and close the list, before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => {
    const item = event.target.closest("[role=option]");
    if (item) open(item);
  });
  // After Back, the box holds the query of the page that is shown.
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    form.reset();
    close();
  });
})();
