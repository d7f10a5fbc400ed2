// What every page needs so that an action lands on what the person saw.

// A form's fields as data, for putting back what someone typed. review.js uses these too.
const fieldsOf = (form) => [...form.querySelectorAll("input, select, textarea")].filter(({ name }) => name !== "csrfmiddlewaretoken");
const valuesOf = (fields) => fields.map(({ name, value, checked }) => ({ name, value, checked }));

function isEdited(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.value !== (field.options ? (field.querySelector("[selected]") ?? field.options[0]).value : field.defaultValue);
}

function fillIn(form, values) {
  for (const field of fieldsOf(form)) {
    const isBox = field.type === "checkbox";
    const old = values.find(({ name, value }) => name === field.name && (!isBox || value === field.value));
    if (old) Object.assign(field, isBox ? { checked: old.checked } : { value: old.value });
  }
}

(() => {
  // A refused form is the answer to a POST, which Back and reload would offer to send again.
  history.replaceState(history.state, "");

  // The second half of a double click may find another proposal, or another page, under it.
  const DOUBLE_CLICK_MS = 750;
  const BUTTONS = "[type=submit], .tl-button:not(summary, [data-repeats])";
  addEventListener("click", (event) => {
    if (!event.detail || !event.target.closest(BUTTONS)) return;
    const click = { x: event.screenX, y: event.screenY, at: Date.now() };
    const last = JSON.parse(sessionStorage.getItem("click"));
    if (last && click.at - last.at < DOUBLE_CLICK_MS && Math.hypot(click.x - last.x, click.y - last.y) < 8) {
      event.preventDefault();
      event.stopPropagation();
    } else sessionStorage.setItem("click", JSON.stringify(click));
  }, true);

  // Browsers take Enter on a checkbox for the form's first button.
  addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.type === "checkbox") event.preventDefault();
  });

  // Unfold's Filters, account menu and sidebar switches are not buttons, so no key reaches them.
  addEventListener("DOMContentLoaded", () => {
    for (const control of document.querySelectorAll(":is(a:not([href]), span, div:not(:empty))[x-on\\:click]")) {
      Object.assign(control, { tabIndex: 0, role: "button" });
      control.addEventListener("keydown", (event) => {
        if (event.target !== control || !["Enter", " "].includes(event.key)) return;
        event.preventDefault();
        control.click();
      });
    }
  });

  let sentForm;
  addEventListener("submit", (event) => { if (!event.defaultPrevented) sentForm = event.target; });
  addEventListener("pageshow", () => { sentForm = undefined; });

  // Browsers restore ticks by position, which is another row's once the list has changed. So those
  // boxes have autocomplete="off", and are restored here by the id in `data-tick`.
  const ticks = () => document.querySelectorAll("[data-tick]");
  addEventListener("pagehide", () => {
    for (const box of ticks()) {
      if (box.form === sentForm || !isEdited(box)) sessionStorage.removeItem(box.dataset.tick);
      else sessionStorage.setItem(box.dataset.tick, box.checked);
    }
  });
  addEventListener("pageshow", () => {
    for (const box of ticks()) {
      if (sessionStorage.getItem(box.dataset.tick) === String(!box.checked)) box.click();
    }
  });

  // Browsers also put old text into a form that names a newer version, which would then overwrite
  // it unseen. A `data-draft` form comes back whole instead, with the version that it was shown.
  const drafts = () => document.querySelectorAll("form[data-draft]");
  const draftKey = (form) => `draft:${form.dataset.draft}`;
  addEventListener("pagehide", () => {
    for (const form of drafts()) {
      const fields = fieldsOf(form);
      const isUnsaved = fields.some(isEdited) || form.querySelector("[role=alert], .errorlist");
      if (form === sentForm || !isUnsaved) sessionStorage.removeItem(draftKey(form));
      else sessionStorage.setItem(draftKey(form), JSON.stringify(valuesOf(fields)));
    }
  });
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
    for (const form of drafts()) fillIn(form, JSON.parse(sessionStorage.getItem(draftKey(form))) ?? []);
  });

  addEventListener("click", ({ target }) => {
    const all = target.closest("[data-tick-all]")?.dataset.tickAll;
    if (all) for (const box of ticks()) box.checked = all === "true";
  });

  addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);
})();
