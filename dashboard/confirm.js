// Asks the user before something that cannot be taken back.

import { element } from "./dom.js";

/** Shows `question` in a dialog, and resolves to true if the user presses the button `yesLabel`. */
export function askToConfirm(question, yesLabel) {
  function answerButton(selector, label, answer) {
    function onClick(event) {
      // The second half of a double click must not answer the question that the first has opened.
      if (event.detail <= 1) {
        dialog.close(answer);
      }
    }
    return element(selector, { onclick: onClick }, label);
  }

  // The first button gets the focus, so it is the harmless one.
  const buttons = [
    answerButton("button", "Go back", ""),
    answerButton("button.primary", yesLabel, "yes"),
  ];
  const dialog = element(
    "dialog",
    { "aria-label": question },
    element("div.stack", null, element("p", null, question), element("div.row", null, buttons)),
  );
  document.body.append(dialog);
  dialog.showModal();

  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
