// A page that is opened from disk may not start a Worker, so the search runs in a hidden frame instead.
// The theme looks for this file's name. Without it, it would fetch a script from another host.
if (window.location.protocol === "file:") {
  window.Worker = class extends window.EventTarget {
    constructor(url) {
      super();
      this.scope = new Promise((resolve) => {
        const frame = Object.assign(document.createElement("iframe"), {
          hidden: true,
          srcdoc: "<!doctype html>",
        });
        frame.onload = () => {
          const scope = frame.contentWindow;
          scope.postMessage = (data) => this.dispatchEvent(new window.MessageEvent("message", { data }));
          const script = Object.assign(scope.document.createElement("script"), { src: url });
          script.onload = () => resolve(scope);
          scope.document.head.append(script);
        };
        document.body.append(frame);
      });
    }

    async postMessage(data) {
      (await this.scope).dispatchEvent(new window.MessageEvent("message", { data }));
    }
  };
}
