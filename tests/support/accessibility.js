// Axe's findings on the open page, as [rule, markup of each element]. Only they cross to Python.
//
// Contrast is most of axe's work, and pages repeat a few dozen looks: one text colour and size on
// one stack of grounds. Text whose look is in `passed` is not measured again.
async ({ everything, passed }) => {
  const grounds = new Map();
  const groundOf = (element) => {
    if (!element) return "";
    if (!grounds.has(element)) {
      const style = getComputedStyle(element);
      const paint = [style.backgroundColor, style.backgroundImage, style.opacity, style.mixBlendMode];
      const clear = paint.join() === "rgba(0, 0, 0, 0),none,1,normal";
      // Out of the flow it can lie on anything, so its look holds for this page and size alone.
      const afloat = ["absolute", "fixed"].includes(style.position) ? location.href + innerWidth : "";
      grounds.set(element, groundOf(element.parentElement) + (clear ? "" : `/${paint}`) + afloat);
    }
    return grounds.get(element);
  };
  const lookOf = (element) => {
    const { color, fontSize, fontWeight, textShadow } = getComputedStyle(element);
    return [color, fontSize, fontWeight, textShadow, groundOf(element)].join();
  };
  const hasText = (element) =>
    element.matches("input, select, textarea") ||
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());

  // Light and dark differ in colours alone, so one of the two needs only the rules about colour.
  const rules = everything ? { rules: { "color-contrast": { enabled: false } } } : { runOnly: ["link-in-text-block"] };
  const { violations } = await axe.run({ resultTypes: ["violations"], ...rules });

  const known = new Set(passed);
  const fresh = [...document.querySelectorAll("body, body *")].filter(
    (element) => hasText(element) && element.checkVisibility() && !known.has(lookOf(element)),
  );
  let measured = [];
  if (fresh.length) {
    const contrast = await axe.run(fresh, { runOnly: ["color-contrast"], elementRef: true });
    violations.push(...contrast.violations);
    // Axe also passes what it could not see, which proves nothing about a look.
    measured = contrast.passes.flatMap((rule) => rule.nodes).filter((node) => node.any[0]?.data?.contrastRatio);
  }
  return {
    found: violations.map((rule) => [rule.id, rule.nodes.map((node) => node.html)]),
    passed: [...new Set(measured.map((node) => lookOf(node.element)))],
  };
}
