const table = new HitsTable();

/** An address with settings is a view of the hits; any other names a section. */
const isView = (address) => address.includes("=");

function showView(address) {
  table.open(address);
  byId("hits").scrollIntoView();
  if (table.view.settings.gene) table.revealDetail();
}

if (isView(location.hash)) showView(location.hash);
else table.open("");
addEventListener("hashchange", () => isView(location.hash) && showView(location.hash));

// A link to a section leaves the view in the address.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    if (isView(link.hash)) {
      history.replaceState(null, "", link.hash);
      showView(link.hash);
    } else byId(link.hash.slice(1)).scrollIntoView();
  });
}

for (const holder of document.querySelectorAll("[data-points]")) {
  keepDrawn(holder, (width) => qqChart(width, JSON.parse(holder.dataset.points)));
}

for (const box of document.querySelectorAll("main .scroll:not(#values)")) hintAtScrolling(box);

prepareForPaper();
addEventListener("beforeprint", () => byId("printed").replaceChildren(...printedHits(table.view)));
addEventListener("afterprint", () => byId("printed").replaceChildren());
