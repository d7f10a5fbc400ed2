// Narrower and Wider on a review card: step through the scopes that the server offers.
(() => {
  const root = document.getElementById("review");
  const loaded = new WeakMap();

  async function load(row) {
    const answer = await fetch(row.dataset.scopes, { headers: { Accept: "application/json" } }).catch(() => null);
    return answer?.ok ? (await answer.json()).choices : [];
  }

  function choicesOf(row) {
    if (!loaded.has(row)) loaded.set(row, load(row));
    return loaded.get(row);
  }

  // The choice that the boxes hold, or -1 if the reviewer typed another.
  function position(choices, { scope_paths, scope_callers }) {
    return choices.findIndex((each) => each.paths.join("\n") === scope_paths.value.trim() && each.callers === scope_callers.checked);
  }

  async function describe() {
    const row = root.querySelector("[data-scopes]");
    if (!row) return;
    const choices = await choicesOf(row);
    const at = position(choices, row.closest("form").elements);
    const [narrower, wider] = row.querySelectorAll("button");
    narrower.ariaDisabled = !choices.length || at === 0;
    wider.ariaDisabled = !choices.length || at === choices.length - 1;
    const { files, callers } = choices[at] ?? {};
    const count = `${files?.toLocaleString("en")} file${files === 1 ? "" : "s"}${callers ? " and callers" : ""}`;
    row.querySelector("output").value = at < 0 ? "" : count;
  }

  root.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-step]");
    if (!button) return;
    const choices = await choicesOf(button.parentElement);
    const fields = button.form.elements;
    const at = position(choices, fields);
    const from = at < 0 ? choices.findIndex((each) => each.is_current) : at;
    const choice = choices[from + Number(button.dataset.step)];
    if (!choice) return;
    // With symbols left in place, no paths would not mean the whole repository.
    if (!choice.paths.length && !choice.is_current) fields.scope_symbols.value = "";
    else if (!choices[from].paths.length) fields.scope_symbols.value ||= fields.scope_symbols.defaultValue;
    fields.scope_paths.value = choice.paths.join("\n");
    fields.scope_callers.checked = choice.callers;
    button.scrollIntoView({ block: "nearest" });
    describe();
  });

  root.addEventListener("input", describe);
  new MutationObserver(() => setTimeout(describe)).observe(root, { childList: true });
  describe();
})();
