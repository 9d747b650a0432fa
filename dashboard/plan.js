// Shows a run's plan, and which of its steps are done.

import { card, element } from "./dom.js";

/** The value of `currentStep` that marks every step as done. */
export const AFTER_LAST_STEP = Number.MAX_SAFE_INTEGER;

/** Draws the card, or nothing if there is no plan. Steps are numbered from 1. */
export function planCard(plan, currentStep) {
  if (!plan) {
    return null;
  }
  const items = plan.steps.map((text, index) => {
    const { tone, mark } = stepAppearance(index + 1, currentStep);
    return element(`li.${tone}`, null, element("span.mark", null, mark), text);
  });
  return card("Plan", element("p.prose", null, plan.summary), element("ol.steps", null, items));
}

function stepAppearance(step, currentStep) {
  if (step < currentStep) {
    return { tone: "good", mark: "✓" };
  }
  if (step === currentStep) {
    return { tone: "accent", mark: "→" };
  }
  return { tone: "neutral", mark: "○" };
}
