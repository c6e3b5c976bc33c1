"""What can be done with fitted parameters, whether `fit` or `descend` found them."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from derive.fitting.predictor import Predictor, predictor
from derive.formula.spec import Spec
from derive.kernels.batched import Batched
from derive.kernels.decision import estimates_y
from derive.kernels.layouts import model_inputs, roles_of
from derive.kernels.summed import Summed, quietly
from numeric.data import Array, Data
from numeric.errors import InputError
from numeric.labels import Label
from numeric.new_examples import examples_in
from numeric.scores import chosen_classes, r_squared
from numeric.stops import Status


class Usable:
    """What a `Fit` and a `Run` both have."""

    objective: Summed | Batched
    status: Status

    if TYPE_CHECKING:  # In a result, it is a field or a property.

        @property
        def theta(self) -> Array: ...

    @property
    def spec(self) -> Spec:
        return self.objective.spec

    @cached_property
    def _predictor(self) -> Predictor:
        return predictor(self.objective, self.theta, self.status == "converged")

    def predict(self, x: Any) -> Array:
        """The model at x, which is shaped as in `fit`. One number gives one. Classes give probabilities."""
        if self.spec.is_plain:
            raise InputError("a plain function has no input, and so nothing to predict.")
        data = self.objective.data
        inputs, count = examples_in(x, roles_of(self.spec), data, model_inputs(self.spec, data))
        predictions = self._predictor.at(inputs, count)
        return predictions[0] if np.isscalar(x) else predictions

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels, in the order of a prediction's entries. Of two for one output, it is the second's."""
        return self.objective.data.classes or self.spec.domain.values

    def classify(self, x: Any) -> NDArray[Any]:
        """The label of the likeliest class, for each example in x."""
        threshold = self.objective.threshold
        if threshold is None:
            raise InputError("y is not a class here, so there is nothing to classify. Use predict.")
        predictions = self.predict(x)
        if np.isnan(predictions).any():
            raise InputError("the model is undefined on some of these examples, so they have no class.")
        if np.isscalar(x):
            return np.array(self.classes)[chosen_classes(np.array([predictions]), threshold)[0]]
        return np.array(self.classes)[chosen_classes(predictions, threshold)]

    @quietly
    def _residuals(self, data: Data | None) -> Array | None:
        if data is None or self.spec.is_plain or not estimates_y(self.spec):
            return None
        return data.y - self._predictor.on(data)

    @quietly
    def _r2(self, data: Data | None) -> float | None:
        if data is None or self.spec.domain.values or self.spec.target == "class":
            return None
        residuals = self._residuals(data)
        return None if residuals is None else r_squared(data.y, residuals)

    def _accuracy(self, data: Data | None) -> float | None:
        threshold = self.objective.threshold
        if data is None or threshold is None:
            return None
        predictions = self._predictor.on(data)
        if np.isnan(predictions).any():
            return None
        return float(np.mean(chosen_classes(predictions, threshold) == chosen_classes(data.y, 0)))

    @property
    def residuals(self) -> Array | None:
        """y − ŷ for each example that was fitted. None if ŷ does not estimate y, as with the hinge."""
        return self._residuals(self.objective.data)

    @cached_property
    def r2(self) -> float | None:
        """1 − RSS/TSS, about the mean of y. None for classes, and if y does not vary."""
        return self._r2(self.objective.data)

    @cached_property
    def accuracy(self) -> float | None:
        """The share of the fitted examples whose class is predicted. None unless y is a class."""
        return self._accuracy(self.objective.data)

    @cached_property
    def test_cost(self) -> float | None:
        """The mean loss on the examples that `test` held out, with no penalty. None if there are none."""
        test = self.objective.data.test
        return None if test is None else self._predictor.loss_on(test)

    @cached_property
    def test_r2(self) -> float | None:
        """R² on those examples."""
        return self._r2(self.objective.data.test)

    @cached_property
    def test_accuracy(self) -> float | None:
        """The accuracy on those examples."""
        return self._accuracy(self.objective.data.test)
