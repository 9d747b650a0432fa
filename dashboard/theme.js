// Switches between the light and the dark theme. Until the user chooses, the system decides.

import { element } from "./dom.js";

const root = document.documentElement;
const systemPrefersDark = matchMedia("(prefers-color-scheme: dark)");

/** Applies the theme that the user chose on an earlier visit, if any. */
export function restoreTheme() {
  if (localStorage.theme) {
    root.dataset.theme = localStorage.theme;
  }
}

/** Builds the button that switches to the other theme. */
export function themeButton() {
  const button = element("button.small", null, buttonLabel());

  function updateLabel() {
    button.textContent = buttonLabel();
  }

  button.addEventListener("click", () => {
    switchTheme();
    updateLabel();
  });
  systemPrefersDark.addEventListener("change", updateLabel);
  return button;
}

function switchTheme() {
  const theme = isDark() ? "light" : "dark";
  root.dataset.theme = theme;
  localStorage.theme = theme;
}

function buttonLabel() {
  return isDark() ? "Light theme" : "Dark theme";
}

function isDark() {
  if (root.dataset.theme) {
    return root.dataset.theme === "dark";
  }
  return systemPrefersDark.matches;
}
