// What every page needs so that an action lands on what the person saw.
(() => {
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

  // Browsers restore ticks by position, which is another row's once the list has changed. So those
  // boxes have autocomplete="off", and are restored here by the id in `data-tick`.
  const ticks = () => document.querySelectorAll("[data-tick]");
  let sentForm;
  addEventListener("submit", (event) => { sentForm = event.target; });
  addEventListener("pagehide", () => {
    for (const box of ticks()) {
      if (box.form === sentForm || box.checked === box.defaultChecked) sessionStorage.removeItem(box.dataset.tick);
      else sessionStorage.setItem(box.dataset.tick, box.checked);
    }
  });
  addEventListener("pageshow", () => {
    sentForm = undefined;
    for (const box of ticks()) {
      if (sessionStorage.getItem(box.dataset.tick) === String(!box.checked)) box.click();
    }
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
