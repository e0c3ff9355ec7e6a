// A link such as `/approvals#ID` keeps its `#ID`, which the server never sees, through signing in.

const next = document.querySelector("input[name=next]");
const signOn = document.querySelector("#sign-on");

if (!next.value.includes("#")) next.value += location.hash;
if (signOn) signOn.search = new URLSearchParams({ next: next.value });
