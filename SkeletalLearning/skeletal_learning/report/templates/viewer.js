// Surfaces that can be turned, drawn by Plotly. report/viewing.py writes what they show.
// Plotly is given only numbers and the names of directions, and never any of the user's text.
(() => {
  const GREY = "rgb(215,218,224)";
  const LIGHTING = { ambient: 0.6, diffuse: 0.4, specular: 0, fresnel: 0 };
  const LIGHTING_EPSILONS = { facenormalsepsilon: 0, vertexnormalsepsilon: 0 };
  const LIGHT = { x: 0, y: 0, z: -1e5 };
  const ZOOM_STEP = 1.3;
  const digits = (value) => String(+value.toPrecision(3));
  const everyThird = (values, start) => values.filter((_, index) => index % 3 === start);
  const columns = (values) => [0, 1, 2].map((start) => everyThird(values, start));
  const xyz = ([x, y, z]) => ({ x, y, z });
  const extremes = (values) => [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));

  function unpacked({ low, step, width, numbers }) {
    const bytes = Uint8Array.from(atob(numbers), (letter) => letter.charCodeAt(0));
    const whole = new (width === 2 ? Uint16Array : Uint32Array)(bytes.buffer);
    return Array.from(whole, (number) => low + step * number);
  }

  // The library takes a while to start, so it waits in the page as text until it is needed.
  function library() {
    if (!window.Plotly) {
      const script = document.createElement("script");
      script.text = document.getElementById("plotly").text;
      document.head.append(script);
    }
    return window.Plotly;
  }

  function colourOf(value, [low, high], ramp) {
    const place = Math.min(Math.max((value - low) / (high - low || 1), 0), 1) * (ramp.length - 1);
    const stop = Math.min(Math.floor(place), ramp.length - 2);
    return ramp[stop].map((own, channel) => own + (place - stop) * (ramp[stop + 1][channel] - own));
  }

  function meshTrace(vertices, faces, look) {
    const [i, j, k] = columns(faces);
    const lighting = { ...LIGHTING, ...LIGHTING_EPSILONS };
    return { type: "mesh3d", ...xyz(columns(vertices)), i, j, k, lighting, lightposition: LIGHT, hoverinfo: "none", ...look };
  }

  class Viewer {
    constructor(root) {
      this.part = (name) => root.querySelector(`.${name}`);
      this.scene = JSON.parse(document.getElementById(root.dataset.scene).text);
      const { boundary, sheet, views } = this.scene;
      const meshOf = (mesh) => ({ vertices: unpacked(mesh.vertices), faces: unpacked(mesh.faces) });
      this.mean = meshOf(boundary);
      this.sheet = sheet && meshOf(sheet);
      this.normals = unpacked(boundary.normals);
      this.stage = this.part("stage");
      for (const [title, rotation] of views) this.addButton(title, () => this.lookFrom(rotation));
      this.addButton("Zoom in", () => this.zoomBy(ZOOM_STEP));
      this.addButton("Zoom out", () => this.zoomBy(1 / ZOOM_STEP));
      this.part("choice").addEventListener("input", () => this.draw());
      this.part("deviations").addEventListener("input", () => this.draw());
    }

    addButton(title, action) {
      const button = this.part("buttons").appendChild(document.createElement("button"));
      button.textContent = title;
      button.addEventListener("click", action);
    }

    // `shapes` has a title, and a function that gives what to draw, for each choice.
    offer(shapes) {
      const choice = this.part("choice");
      const chosen = Math.max(choice.selectedIndex, 0);
      this.shapes = shapes;
      choice.replaceChildren(...shapes.map(({ title }) => new Option(title)));
      choice.selectedIndex = chosen < shapes.length ? chosen : 0;
      return this.draw();
    }

    offerMaps() {
      const plain = { title: "The mean shape", shape: () => this.mean };
      const maps = this.scene.maps.map((map) => ({
        title: map.title,
        isMode: Boolean(map.shapes),
        shape: () => (map.shapes ? this.mode(map) : this.map(map)),
      }));
      return this.offer(maps.some((map) => !map.isMode) ? maps : [plain, ...maps]);
    }

    offerCase(own) {
      const vertices = unpacked(own.vertices);
      const fit = { ...this.mean, vertices, missed: unpacked(own.missed), gaps: unpacked(own.gaps) };
      const shapes = [
        { title: "The fit, and where it misses its input", shape: () => fit },
        { title: "Displacement from the mean", shape: () => this.displaced(vertices, [vertices]) },
      ];
      if (own.thickness) {
        const values = unpacked(own.thickness);
        const shape = () => ({ ...this.mean, vertices, values, limits: extremes(values), unit: "mm" });
        shapes.push({ title: "Thickness", shape });
      }
      return this.offer(shapes);
    }

    map(map) {
      const tested = map.logP && { p: unpacked(map.logP).map(Math.exp), isFound: unpacked(map.isFound) };
      return { ...map, ...(map.isOnSheet ? this.sheet : this.mean), values: unpacked(map.values), ...tested };
    }

    mode(map) {
      const [minus, middle, plus] = map.shapes.map(unpacked);
      const deviations = +this.part("deviations").value;
      const share = Math.abs(deviations) / Math.max(...map.ends);
      const end = deviations < 0 ? minus : plus;
      this.part("shown-deviations").textContent = `${deviations.toFixed(1)} SD`;
      const vertices = middle.map((own, index) => own + share * (end[index] - own));
      return this.displaced(vertices, [minus, plus], middle);
    }

    // A shape in the colours of its offsets along the mean's normals, on a scale for all of `ends`.
    displaced(vertices, ends, from = this.mean.vertices) {
      const offsets = (points) => {
        const [x, y, z] = columns(points.map((own, index) => (own - from[index]) * this.normals[index]));
        return x.map((own, vertex) => own + y[vertex] + z[vertex]);
      };
      const reach = Math.max(...ends.flatMap((end) => extremes(offsets(end)).map(Math.abs)), 1e-6);
      return { ...this.mean, vertices, values: offsets(vertices), limits: [-reach, reach], unit: "mm" };
    }

    rampOf(shape) {
      return this.scene.ramps[shape.limits[0] < 0 ? "signed" : "plain"];
    }

    colours(shape) {
      const [left, pale] = this.scene.fading;
      return shape.values.map((value, vertex) => {
        let colour = colourOf(value, shape.limits, this.rampOf(shape));
        if (shape.isFound && !shape.isFound[vertex]) {
          colour = colour.map((own, channel) => pale[channel] + left * (own - pale[channel]));
        }
        return `rgb(${colour.map(Math.round)})`;
      });
    }

    traces(shape, corner) {
      const look = shape.values ? { vertexcolor: this.colours(shape) } : { color: GREY };
      const traces = [meshTrace(shape.vertices, shape.faces, look)];
      if (shape.missed?.length) {
        const marker = { color: `rgb(${this.scene.ramps.missed})`, size: 3.5 };
        const points = xyz(columns(shape.missed));
        traces.push({ type: "scatter3d", mode: "markers", ...points, marker, hoverinfo: "none" });
        Object.assign(traces[0], { opacity: 0.75, hoverinfo: "skip" });
      }
      for (const [name, way] of this.scene.arms) {
        const ends = corner.map((own, axis) => [own, own + this.scene.armLength * way[axis]]);
        const line = { color: "#1d2330", width: 4 };
        traces.push({ type: "scatter3d", mode: "lines+text", ...xyz(ends), text: ["", name], line, hoverinfo: "skip" });
      }
      return traces;
    }

    async draw() {
      const chosen = this.shapes[this.part("choice").selectedIndex];
      const shape = (this.shape = chosen.shape());
      const bounds = columns(this.mean.vertices).map(extremes);
      const size = Math.hypot(...bounds.map(([low, high]) => high - low));
      const axis = ([low, high]) => ({ visible: false, showspikes: false, range: [(low + high) / 2 - size, (low + high) / 2 + size] });
      const [xaxis, yaxis, zaxis] = bounds.map(axis);
      const isNew = !this.stage.data;
      const view = isNew ? this.viewFrom(this.scene.views[0][1]) : this.stage.layout.scene;
      const scene = { ...view, xaxis, yaxis, zaxis, aspectmode: "manual", dragmode: "orbit" };
      const layout = { scene, margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false };
      const traces = this.traces(shape, bounds.map(([low]) => low - this.scene.armLength / 2));
      this.part("slider").hidden = !chosen.isMode;
      this.showKey(shape);
      await library().react(this.stage, traces, layout, { displayModeBar: false, responsive: true });
      if (isNew) this.stage.on("plotly_hover", ({ points }) => this.showValue(points[0]));
    }

    viewFrom([, up, eye]) {
      const camera = { eye: xyz(eye.map((own) => 2.5 * own)), up: xyz(up), center: xyz([0, 0, 0]) };
      return { camera: { ...camera, projection: { type: "orthographic" } }, aspectratio: xyz([3.7, 3.7, 3.7]) };
    }

    lookFrom(rotation) {
      const { camera, aspectratio } = this.viewFrom(rotation);
      library().relayout(this.stage, { "scene.camera": camera, "scene.aspectratio": aspectratio });
    }

    zoomBy(factor) {
      const side = factor * this.stage.layout.scene.aspectratio.x;
      library().relayout(this.stage, { "scene.aspectratio": xyz([side, side, side]) });
    }

    showKey(shape) {
      const unit = (value) => `${digits(value)} ${shape.unit}`;
      this.part("key").hidden = !shape.values;
      if (shape.values) {
        [this.part("low").textContent, this.part("high").textContent] = shape.limits.map(unit);
        const stops = this.rampOf(shape).map((colour) => `rgb(${colour})`);
        this.part("ramp").style.background = `linear-gradient(90deg,${stops})`;
      }
      const worst = shape.gaps?.length && `The red points are where the fit and the input lie apart, by up to about ${shape.gaps[0].toPrecision(2)} mm.`;
      this.part("remark").textContent = [
        shape.isFound && `Points with corrected p above ${shape.alpha} are faded.`,
        shape.isOnSheet && "Thickness is shown on the sheet inside the shape, where it is measured.",
        worst,
        `Each black arm is ${this.scene.armLength} mm long.`,
      ].filter(Boolean).join(" ");
      this.part("value").textContent = "";
    }

    showValue({ curveNumber, pointNumber }) {
      const { values, unit, p, gaps } = this.shape;
      const tested = p ? `, p = ${p[pointNumber].toPrecision(2)}` : "";
      const onMap = values ? `${digits(values[pointNumber])} ${unit}${tested}` : "";
      const text = curveNumber && gaps ? `about ${gaps[pointNumber].toPrecision(2)} mm apart` : onMap;
      this.part("value").textContent = text && `Under the pointer: ${text}`;
    }
  }

  // A browser has only a few 3D canvases, so a viewer has one only while it is in sight.
  const viewers = new Map();
  const inSight = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && !viewers.has(target)) viewers.set(target, new Viewer(target));
      if (isIntersecting) viewers.get(target).offerMaps();
      else if (viewers.has(target)) library().purge(viewers.get(target).stage);
    }
  });
  addEventListener("load", () => {
    document.querySelectorAll(".viewer:not(dialog *)").forEach((root) => inSight.observe(root));
  });

  const dialog = document.querySelector("dialog");
  let caseViewer;
  document.addEventListener("click", (event) => {
    const opener = event.target.closest("[data-view]");
    if (!opener) return;
    const part = (name) => dialog.querySelector(`.${name}`);
    const picture = document.querySelector(`[data-view="${CSS.escape(opener.dataset.view)}"] img`);
    const script = document.createElement("script");
    part("name").textContent = opener.dataset.name;
    part("picture").replaceChildren(...(picture ? [picture.cloneNode()] : []));
    part("viewer").hidden = part("lacking").hidden = true;
    dialog.showModal();
    window.showCase = (own) => {
      part("viewer").hidden = false;
      caseViewer ??= new Viewer(part("viewer"));
      caseViewer.offerCase(own);
    };
    script.onerror = () => (part("lacking").hidden = false);
    script.src = opener.dataset.view;
    document.head.append(script);
  });
})();
