const place = document.getElementById("docs");
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

window.SwaggerUIBundle({
  domNode: place,
  url: place.dataset.schema,
  validatorUrl: null, // by default, the schema's address goes to an outside service
  defaultModelsExpandDepth: -1,
  deepLinking: true,
});
