site_name: Derive & Descend
site_description: Linear regression and gradient descent, derived and checked by machine.
use_directory_urls: false # So that the built site also opens from disk.

theme:
  name: material
  custom_dir: docs/.theme # Its empty sitemap.xml keeps the date out of the build.
  font: false
  logo: assets/logo.svg
  favicon: assets/logo.svg
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light }

extra_css: [assets/site.css]
extra:
  generator: false
  polyfills: [assets/iframe-worker.js]
exclude_docs: /site.png
plugins: [search, offline]
hooks: [docs/.theme/hooks.py]
validation: { anchors: warn, omitted_files: warn, unrecognized_links: warn }

markdown_extensions:
  - derive.markdown
  - admonition
  - attr_list
  - md_in_html
  - pymdownx.details
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
  - smarty: { smart_dashes: false }
  - toc: { permalink: true }

nav:
  - Home: index.md
  - Lesson:
      - The model: lesson/model.md
      - The cost: lesson/cost.md
      - Partial derivatives: lesson/partials.md
      - Why a bowl: lesson/bowl.md
      - Gradient descent: lesson/descent.md
      - The learning rate: lesson/learning-rate.md
      - More features: lesson/features.md
      - When it is not a bowl: lesson/not-a-bowl.md
      - Logistic regression: lesson/logistic.md
      - Do they agree?: lesson/agreement.md
      - Flashcards: lesson/flashcards.md
  - Going further:
      - Where losses come from: lesson/likelihood.md
      - Overfitting and penalties: lesson/penalties.md
      - Many classes: lesson/classes.md
      - Backpropagation: lesson/backpropagation.md
      - Momentum and friends: lesson/momentum.md
      - Cookbook: lesson/cookbook.md
  - Manual:
      - A whole exercise: manual/exercise.md
      - Your own model: manual/models.md
      - Vectors and matrices: manual/arrays.md
      - The whole argument: manual/parts.md
      - Your own data: manual/data.md
      - Descent and fit: manual/fitting.md
      - Using a fit: manual/using.md
      - Update rules: manual/updates.md
      - Check your gradient: manual/gradients.md
      - Blocks in your own site: manual/blocks.md
      - The playground: manual/playground.md
      - Gallery of losses: manual/losses.md
      - Convexity: manual/convexity.md
      - Commands and API: manual/reference.md
      - How it works: manual/design.md
      - Speed and accuracy: manual/speed.md
