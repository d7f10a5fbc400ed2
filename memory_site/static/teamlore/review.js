// Keys and no reloads for the review page. The server renders every card.
(() => {
  const root = document.getElementById("review");
  const status = document.getElementById("review-status");
  const early = document.getElementById("review-early");
  // What Undo takes back: skips, and decisions, which have the time that the server gave them.
  const steps = history.state?.steps ?? [];
  // A decision that comes sooner than this after its card was meant for the card before.
  const GLANCE_MS = 600;
  let busy = false;

  function say(text, { isDone = false } = {}) {
    // The server has escaped what it says was done.
    status[isDone ? "innerHTML" : "textContent"] = text;
    status.classList.toggle("tl-done", isDone);
    status.hidden = !text;
    early.hidden = true;
  }

  function withSkipped(url) {
    const target = new URL(url, location.href);
    for (const [name, value] of new URL(root.dataset.next, location.href).searchParams) {
      target.searchParams.set(name, value);
    }
    target.searchParams.set("skip", steps.filter((step) => !step.decidedAt).map((step) => step.id));
    return target;
  }

  function settle() {
    root.querySelector("[data-undo]")?.toggleAttribute("disabled", !steps.length);
    const failed = root.querySelector("[aria-invalid]");
    (failed ?? root.querySelector("#proposal")).focus({ preventScroll: !failed });
  }

  // So that Back and reload come to this card, and can still undo.
  function remember() {
    history.replaceState({ steps }, "", withSkipped(root.querySelector("#proposal").dataset.url ?? root.dataset.next));
    settle();
  }

  function replaceCard(html) {
    root.innerHTML = html;
    scrollTo(0, 0);
    for (const button of root.querySelectorAll(".tl-actions [name=decision]")) {
      button.ariaDisabled = "true";
      setTimeout(() => button.removeAttribute("aria-disabled"), GLANCE_MS);
    }
  }

  // Shows the card that the server answers with. Keys do nothing meanwhile.
  async function show(url, body) {
    busy = true;
    root.ariaBusy = "true";
    try {
      const method = body ? "POST" : "GET";
      const headers = { Accept: "application/json" };
      const response = await fetch(withSkipped(url), { method, body, headers });
      const answer = await response.json();
      say(answer.error ?? answer.done ?? "", { isDone: !answer.error });
      if (answer.html) replaceCard(answer.html);
      return { ...answer, status: response.status };
    } catch {
      say("That did not reach the server, or you are signed out. Your edits are still here.");
      return {};
    } finally {
      busy = false;
      root.ariaBusy = "false";
    }
  }

  // Where the reviewer is, and what they have typed or ticked there.
  function stepAt(form) {
    const { id, url } = form.dataset;
    return { id, url, typed: valuesOf(fieldsOf(form).filter(isEdited)), csrf: form.elements.csrfmiddlewaretoken.value };
  }

  async function decide(form, button) {
    const step = stepAt(form);
    const answer = await show(step.url, new FormData(form, button));
    if (answer.decided_at) {
      steps.push({ ...step, decidedAt: answer.decided_at });
    } else if (answer.status === 409 || answer.status === 404) {
      // It has changed, or has been erased or merged into another.
      await show(answer.status === 409 ? step.url : root.dataset.next);
      if (answer.status === 409) fillIn(root, step.typed);
      say(answer.error);
    }
    remember();
  }

  async function skip(form) {
    steps.push(stepAt(form));
    await show(root.dataset.next);
    remember();
  }

  async function undo() {
    const step = steps.pop();
    const fields = { decision: "undo", decided_at: step.decidedAt, csrfmiddlewaretoken: step.csrf };
    const answer = await show(step.url, step.decidedAt && new URLSearchParams(fields));
    if (!answer.status) steps.push(step);
    if (answer.status === 200) fillIn(root, step.typed);
    remember();
  }

  root.addEventListener("submit", (event) => {
    if (event.target.id !== "proposal" || "plain" in event.submitter.dataset) return;
    event.preventDefault();
    if (busy) return;
    if (event.submitter.ariaDisabled) early.hidden = false;
    else decide(event.target, event.submitter);
  });

  root.addEventListener("click", (event) => {
    const button = event.target.closest("[data-skip], [data-undo], [data-edit]");
    if (!button) return;
    event.preventDefault();
    if (busy) return;
    if ("skip" in button.dataset) skip(button.closest("form"));
    else if ("undo" in button.dataset) undo();
    else {
      const summary = button.form.elements.summary;
      summary.focus();
      summary.setSelectionRange(summary.value.length, summary.value.length);
    }
  });

  document.addEventListener("keydown", (event) => {
    const field = event.target.closest("textarea, select, input:not([type=checkbox])");
    const command = event.ctrlKey || event.metaKey;
    let key = event.key.toLowerCase().replace("=", "+");
    if (event.isComposing || (field && !root.contains(field))) return;
    if (field) {
      if (key === "escape") return settle();
      if (key !== "enter") return;
      // With a reason typed, Ctrl+Enter could mean either decision.
      if (field.name === "reason" && command) {
        event.preventDefault();
        return say("Nothing was decided. Enter rejects with this reason; Esc and then A approves.");
      }
      if (field.name === "reason") key = "r";
      else if (command || field.name === "summary") key = "a";
      else return;
    } else if (command || event.altKey) return;
    const target = key === "w" ? root.querySelector("#reason") : root.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!target) return;
    event.preventDefault();
    if (busy || event.repeat) return;
    if (key === "w") target.focus();
    else target.click();
  });

  settle();
})();
