// While a scan waits or runs, keep the part of the page that shows it current.
(function follow() {
  const shown = document.getElementById("scans");
  if (!shown?.querySelector("[data-busy]")) return;
  setTimeout(async () => {
    try {
      if (document.hidden) return;
      const html = await (await fetch(location.href)).text();
      const latest = new DOMParser().parseFromString(html, "text/html").getElementById("scans");
      if (latest && latest.textContent + progress(latest) !== shown.textContent + progress(shown)) {
        const focused = shown.contains(document.activeElement) && document.activeElement.textContent;
        shown.replaceWith(latest);
        [...latest.querySelectorAll("a, button")].find((each) => each.textContent === focused)?.focus({ preventScroll: true });
      }
    } catch {
      // The server is restarting. The next round asks again.
    } finally {
      follow();
    }
  }, 1000);

  function progress(part) {
    return [...part.querySelectorAll("progress")].map((bar) => bar.value).join();
  }
})();
