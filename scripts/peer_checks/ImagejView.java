import ij.*;
import ij.gui.*;
import ij.measure.*;
import ij.process.*;
import java.awt.Color;
import java.util.*;

/** "show FILE..." prints what ImageJ sees in each, as lines of FILE, KEY and VALUE. "make FOLDER" saves samples. */
public class ImagejView {
  public static void main(String[] arguments) {
    if (arguments[0].equals("make")) make(arguments[1] + "/");
    else for (String path : Arrays.copyOfRange(arguments, 1, arguments.length)) show(path);
  }

  static void show(String path) {
    ImagePlus image = IJ.openImage(path);
    Calibration scale = image.getCalibration();
    Map<String, Object> facts = new TreeMap<>();
    facts.put("dimensions", Arrays.toString(image.getDimensions()));
    facts.put("type", image.getType());
    facts.put("spacing", String.format(Locale.ROOT, "%.5g %.5g %.5g", scale.getX(1) - scale.getX(0),
        scale.getY(1) - scale.getY(0), scale.pixelDepth));
    facts.put("interval", scale.frameInterval);
    facts.put("origin", scale.xOrigin + " " + scale.yOrigin);
    facts.put("info", image.getInfoProperty());
    facts.put("roi", image.getRoi());
    facts.put("labels", image.getStackSize() > 1 ? image.getStack().getSliceLabel(2) : null);
    List<Object> luts = new ArrayList<>();
    for (LUT lut : image.getLuts()) luts.add(Arrays.hashCode(lut.getBytes()) + " " + lut.min + " " + lut.max);
    facts.put("luts", luts);
    StringJoiner samples = new StringJoiner(" ");
    for (int page = 1; page <= image.getStackSize(); ++page) {
      ImageProcessor plane = image.getStack().getProcessor(page);
      for (int i = 0; i < plane.getPixelCount(); ++i) {
        samples.add("" + (image.getBitDepth() == 24 ? plane.get(i) & 0xffffff : scale.getCValue(plane.getf(i))));
      }
    }
    facts.put("samples", samples);
    facts.forEach((key, value) -> System.out.println(path + "\t" + key + "\t" + ("" + value).replace('\n', ' ')));
  }

  static void make(String folder) {
    ImagePlus green = IJ.createImage("", "16-bit ramp", 6, 4, 3);
    green.setLut(LUT.createLutFromColor(Color.green));
    green.setDisplayRange(100, 9000);
    green.setDimensions(1, 1, 3);
    green.getCalibration().frameInterval = 2.5;
    green.getCalibration().setFunction(Calibration.STRAIGHT_LINE, new double[] {-1024, 0.5}, "HU");
    green.setProperty("Info", "objective = 63\u00d7");
    IJ.saveAsTiff(green, folder + "imagej-times.tif");

    ImagePlus stack = IJ.createImage("", "16-bit ramp", 6, 4, 6);
    for (int page = 1; page <= 6; ++page) {
      stack.getStack().getProcessor(page).add(page);
      stack.getStack().setSliceLabel(page % 2 == 1 ? "DAPI" : "\u03b1-tubulin", page);
    }
    stack.setDimensions(2, 3, 1);
    CompositeImage cells = new CompositeImage(stack, IJ.COMPOSITE);
    cells.setChannelLut(LUT.createLutFromColor(Color.cyan), 1);
    Calibration scale = cells.getCalibration();
    scale.setUnit("um");
    scale.pixelWidth = scale.pixelHeight = 0.25;
    scale.pixelDepth = 1.5;
    scale.xOrigin = 2;
    cells.setRoi(new Roi(1, 1, 3, 2));
    IJ.saveAsTiff(cells, folder + "imagej-channels.tif");
  }
}
