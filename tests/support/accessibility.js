// Axe's findings on the open page, as [rule, markup of each element]. Only they cross to Python.
//
// Colour is most of axe's work, and pages repeat a few dozen looks: one text colour and size on
// one stack of grounds. Text whose look is in `passed`, one to a line, is not measured again.
async ({ everything, passed }) => {
  const ABOUT_COLOUR = ["color-contrast", "link-in-text-block"];
  const grounds = new Map();
  const paintOf = (element) => {
    const style = getComputedStyle(element);
    const paint = [style.backgroundColor, style.backgroundImage, style.opacity, style.mixBlendMode].join();
    if (/^rgb\(.*\),none,1,normal$/.test(paint) && !isFaded(element.parentElement)) return paint;
    // Out of the flow it can lie on anything, so its look holds for this page and size alone.
    const afloat = ["absolute", "fixed"].includes(style.position) ? location.href + innerWidth : "";
    const clear = paint === "rgba(0, 0, 0, 0),none,1,normal";
    return groundOf(element.parentElement) + (clear ? "" : `/${paint}`) + afloat;
  };
  const isFaded = (element) =>
    element && (getComputedStyle(element).opacity !== "1" || isFaded(element.parentElement));
  const groundOf = (element) => {
    if (!element) return "";
    if (!grounds.has(element)) grounds.set(element, paintOf(element));
    return grounds.get(element);
  };
  const lookOf = (element) => {
    const { color, fontSize, fontWeight, textShadow, textDecorationLine } = getComputedStyle(element);
    return [color, fontSize, fontWeight, textShadow, textDecorationLine, groundOf(element)].join();
  };
  // A link that is not underlined must stand out from the words around it.
  const isPlainLink = (element) => {
    const { display, textDecorationLine } = getComputedStyle(element);
    return element.matches("a[href]") && display === "inline" && textDecorationLine === "none";
  };
  const hasText = (element) =>
    element.matches("input, select, textarea") ||
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const isSeen = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 1;

  // Light and dark differ in colours alone, so one of the two needs only the rules about colour.
  const violations = [];
  if (everything) {
    const rules = Object.fromEntries(ABOUT_COLOUR.map((rule) => [rule, { enabled: false }]));
    violations.push(...(await axe.run({ resultTypes: ["violations"], rules })).violations);
  }

  const known = new Set(passed.split("\n"));
  const isFresh = (element) => isPlainLink(element) || (hasText(element) && !known.has(lookOf(element)));
  const fresh = [...document.querySelectorAll("body, body *")].filter((each) => isFresh(each) && isSeen(each));
  let measured = [];
  if (fresh.length) {
    const colour = await axe.run(fresh, { runOnly: ABOUT_COLOUR, elementRef: true });
    violations.push(...colour.violations);
    // Axe also passes what it could not see, which proves nothing about a look.
    const contrast = (rules) => rules.find((rule) => rule.id === "color-contrast")?.nodes ?? [];
    measured = contrast(colour.passes).filter((node) => node.any[0]?.data?.contrastRatio);
    // On a picture it can measure nothing, and will not on the next page either.
    measured.push(...contrast(colour.incomplete).filter((node) => /^bg(Image|Gradient)$/.test(node.any[0]?.data?.messageKey)));
  }
  return {
    found: violations.map((rule) => [rule.id, rule.nodes.map((node) => node.html)]),
    passed: [...new Set(measured.map((node) => lookOf(node.element)))],
  };
}
