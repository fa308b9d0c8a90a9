// A made-up library, the same in every run.

export const FAMILIES = 100;

let state = 1;
/** @param {number} count */
export function below(count) {
  state = (state * 48271) % 2147483647;
  return state % count;
}

/**
 * 200 attributes: 70 of the 100 that all programs draw on, 110 of the family's 150, and 20 that are rare.
 * @param {number} family
 */
export function attributes(family) {
  const set = new Set();
  while (set.size < 70) set.add(`api:common${below(100)}`);
  while (set.size < 180) set.add(`registry-read:hklm\\software\\f${family}\\v${below(150)}`);
  while (set.size < 200) set.add(`mutex:m${below(1_000_000)}`);
  return [...set];
}
