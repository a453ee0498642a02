const box = document.getElementById("search");
const examples = [...document.getElementById("examples").children].map((item) => ({
  item,
  text: [...item.querySelectorAll("[data-searched]")]
    .map((part) => part.textContent.toLowerCase())
    .join(" "),
}));
box.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\s+/);
  for (const { item, text } of examples) item.hidden = !words.every((word) => text.includes(word));
  document.getElementById("matches").textContent = examples.filter(({ item }) => !item.hidden).length;
});
