// The dialog with a result or an environment.

const dialog = byId("dialog");

function findArticle({ spec, on }) {
  let place = byId("environments");
  if (spec) {
    const holder = [...byId("results").children].find((child) => child.dataset.spec === spec);
    const parsed = document.createElement("template");
    // This is markup that was escaped with the rest of the page, and only left unparsed.
    parsed.innerHTML = holder?.textContent ?? "";
    place = parsed.content;
  }
  return [...(place?.querySelectorAll("article") ?? [])].find((article) => article.dataset.version === on);
}

function showDetails(view) {
  const article = view.on && findArticle(view)?.cloneNode(true);
  if (!article) {
    dialog.close();
    return;
  }
  article.removeAttribute("id");
  article.removeAttribute("class");
  if (!view.spec) article.querySelector("details").open = true;
  byId("details").replaceChildren(article);
  if (!dialog.open) dialog.showModal();
  // Not the autofocus attribute, which the browser would also try as the page loads.
  byId("details").focus({ preventScroll: true });
  dialog.scrollTop = 0;
}

async function copyCommand(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  // A page that is served over plain HTTP has no navigator.clipboard.
  const copied = await navigator.clipboard?.writeText(command.textContent).then(() => true, () => false);
  button.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

function setUpDetails() {
  const close = () => go({ spec: "", on: "" });
  byId("close").addEventListener("click", close);
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    close();
  });

  // A drag that selects text and ends outside is a click on the dialog too, so both of its ends have to be outside.
  const outside = ({ clientX: x, clientY: y }) => {
    const box = dialog.getBoundingClientRect();
    return x < box.left || x > box.right || y < box.top || y > box.bottom;
  };
  let beganOutside = false;
  dialog.addEventListener("pointerdown", (event) => (beganOutside = outside(event)));
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog && beganOutside && outside(event)) close();
  });
}
