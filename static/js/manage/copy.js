// Copies the field beside a [data-copy] button.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = target.previousElementSibling;
  field.select();
  // Browsers offer the clipboard only over HTTPS and on this computer, and teams also share by plain HTTP.
  const copied = navigator.clipboard
    ? await navigator.clipboard.writeText(field.value).then(() => true, () => false)
    : document.execCommand("copy");
  target.textContent = copied ? "Copied" : "Press Ctrl+C";
  setTimeout(() => (target.textContent = "Copy"), 2000);
});
