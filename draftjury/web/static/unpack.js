"use strict";
// A large report's pages are compressed. This puts one in place, and then runs its script.

const pagesScript = document.currentScript.src.replace(/unpack\.js$/, "pages.js");
const bytes = Uint8Array.from(atob(document.body.dataset.packed), (letter) => letter.charCodeAt(0));

new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text().then((html) => {
  document.body.insertAdjacentHTML("afterbegin", html);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
  const onload = () => delete document.body.dataset.packed;
  document.head.append(Object.assign(document.createElement("script"), { src: pagesScript, onload }));
});
