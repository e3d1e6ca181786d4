"""What can be known from X alone: neighbours, densities, trees and graphs."""

from srclib.geometry.density_peaks import DensityPeaks
from srclib.geometry.neighbors import Neighbors
from srclib.geometry.shared import Geometry, GeometryCache
