"use strict";
// A letter presses the control that names it. A held key must not vote twice, nor Ctrl+A vote for A.

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toLowerCase()}"]`)?.click();
});
