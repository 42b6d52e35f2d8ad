// The search box's suggestions, as an ARIA comboinput.
const input = document.querySelector("#search");
const list = document.querySelector("#suggestions");

function showOptions(optionsHtml) {
  list.innerHTML = optionsHtml;
  list.hidden = list.children.length === 0;
  input.setAttribute("aria-expanded", String(!list.hidden));
  input.removeAttribute("aria-activedescendant");
}

input.addEventListener("input", async () => {
  const query = input.value;
  const optionsHtml = await (await fetch(`/suggest?q=${encodeURIComponent(query)}`)).text();
  if (query === input.value) showOptions(optionsHtml);
});

input.addEventListener("keydown", (event) => {
  const current = list.querySelector("[aria-selected=true]");
  const next = {
    ArrowDown: current?.nextElementSibling ?? list.firstElementChild,
    ArrowUp: current?.previousElementSibling ?? list.lastElementChild,
  }[event.key];
  if (next) {
    current?.removeAttribute("aria-selected");
    next.setAttribute("aria-selected", "true");
    input.setAttribute("aria-activedescendant", next.id);
  } else if (event.key === "Enter" && current) {
    location.assign(current.dataset.href);
  } else {
    if (event.key === "Escape") showOptions("");
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[role=option]")) location.assign(target.dataset.href);
  else if (!target.closest(".search")) showOptions("");
});
