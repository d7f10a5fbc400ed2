// Keys and no reloads for the review page. The server renders every card.
(() => {
  const root = document.getElementById("review");
  const status = document.getElementById("review-status");
  // What Undo takes back: skips, and decisions, which have the time that the server gave them.
  const steps = [];
  let busy = false;

  function say(text) {
    status.textContent = text;
    status.hidden = !text;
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

  // Shows the card that the server answers with. Keys do nothing meanwhile, so that none acts on
  // a proposal that nobody has seen.
  async function show(url, body) {
    busy = true;
    root.ariaBusy = "true";
    try {
      const method = body ? "POST" : "GET";
      const headers = { Accept: "application/json" };
      const response = await fetch(withSkipped(url), { method, body, headers });
      const answer = await response.json();
      say(answer.error ?? answer.done ?? "");
      if (answer.html) {
        root.innerHTML = answer.html;
        scrollTo(0, 0);
      }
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
    const typed = [...form.querySelectorAll("textarea, select, input:not([type=hidden])")].flatMap((field) => {
      if (field.type === "checkbox") return field.checked === field.defaultChecked ? [] : [[field, "checked"]];
      const initial = field.options ? field.querySelector("[selected]")?.value : field.defaultValue;
      return field.value === initial ? [] : [[field, "value"]];
    });
    return { ...form.dataset, typed, csrf: form.elements.csrfmiddlewaretoken.value };
  }

  function typeAgain(typed) {
    for (const [old, property] of typed) {
      const named = [...root.querySelectorAll(`[name="${old.name}"]`)];
      const field = named.find((each) => property === "value" || each.value === old.value);
      if (field) field[property] = old[property];
    }
  }

  async function decide(form, button) {
    const step = stepAt(form);
    const answer = await show(step.url, new FormData(form, button));
    if (answer.decided_at) {
      steps.push({ ...step, decidedAt: answer.decided_at });
    } else if (answer.status === 409 || answer.status === 404) {
      // It has changed, or has been erased or merged into another.
      await show(answer.status === 409 ? step.url : root.dataset.next);
      if (answer.status === 409) typeAgain(step.typed);
      say(answer.error);
    }
    settle();
  }

  async function skip(form) {
    steps.push(stepAt(form));
    await show(root.dataset.next);
    settle();
  }

  async function undo() {
    const step = steps.pop();
    const fields = { decision: "undo", decided_at: step.decidedAt, csrfmiddlewaretoken: step.csrf };
    const answer = await show(step.url, step.decidedAt && new URLSearchParams(fields));
    if (!answer.status) steps.push(step);
    if (answer.status === 200) typeAgain(step.typed);
    settle();
  }

  root.addEventListener("submit", (event) => {
    if (event.target.id !== "proposal" || "plain" in event.submitter.dataset) return;
    event.preventDefault();
    if (!busy) decide(event.target, event.submitter);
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
